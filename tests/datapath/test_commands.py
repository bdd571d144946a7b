import json

import pytest

from tests.datapath.support import MIB, Box, flat_memory, problem
from tests.support.server import eventually

ORDINARY_SIGNALS = 2**31 - 1  # The C library keeps the next two for itself.
EURO_SLOWLY = r"printf '\342'; sleep 0.3; printf '\202'; sleep 0.3; printf '\254'"


def streaming(box, command, **options):
    return box.api.stream("POST", f"{box.url}/exec/stream", json={"command": command, **options})


def test_a_command_reports_its_output_and_exit_code(box):
    assert box.run("echo out >/dev/stdout; echo err >/dev/stderr; exit 3") == {
        "exit_code": 3,
        "stdout": "out\n",
        "stderr": "err\n",
        "timed_out": False,
        "out_of_memory": False,
        "truncated": False,
    }
    assert box.run("kill -9 $$")["exit_code"] == 137


def test_defaults_suit_a_developer(box):
    assert box.sh("id -un; pwd; echo $LANG ${PATH%%:*}; umask").split() == [
        "user",
        "/home/user",
        "C.UTF-8",
        "/home/user/.local/bin",
        "0022",
    ]
    assert box.sh("sudo id -un 2>&1") == "root\n"


def test_a_command_inherits_nothing_from_the_agent(box):
    status = box.sh("grep -E 'SigIgn|SigBlk' /proc/self/status").split()
    assert [int(mask, 16) & ORDINARY_SIGNALS for mask in status[1::2]] == [0, 0]
    assert box.sh("ls /proc/self/fd").split() == ["0", "1", "2", "3"]
    assert int(box.sh("cat /proc/self/oom_score_adj")) > int(box.sh("cat /proc/1/oom_score_adj"))
    pid, session = box.sh("cut -d' ' -f1,6 /proc/$$/stat; true").split()
    assert pid == session


def test_cwd_user_and_env(server, owner):
    with Box.created(server, owner, env={"A": "marker-2f6c1", "B": "old"}) as box:
        options = {"cwd": "/tmp", "user": "root", "env": {"B": "né w"}}
        assert box.sh('echo "$A $B $PWD $HOME"', **options) == "marker-2f6c1 né w /tmp /root\n"
        found = box.run('grep -rlF "$A" /etc /home /root /run /tmp', user="root")
        assert found["stdout"] == ""


def test_stdin(box):
    assert box.sh("cat") == ""
    text = "é" * 300_000
    assert box.sh("cat", stdin=text) == text
    assert box.sh("head -c 2", stdin=text) == "é"


@pytest.mark.parametrize("prefix", ["", "trap '' TERM; ", "set -m; "])
def test_a_timeout_ends_every_process(box, prefix):
    result = box.run(f"{prefix}echo begun; sleep 999 & sleep 999 & wait", timeout_s=2)
    assert (result["timed_out"], result["stdout"]) == (True, "begun\n")
    assert result["exit_code"] > 128
    assert box.count("sleep 999") == 0


def test_background_jobs_neither_hold_the_call_nor_die(box):
    waiting = "until [ -e leave ]; do sleep 0.05; done"
    chatter = f"({waiting}; seq 200000 && seq 200000 >&2 && touch survived) &"
    assert box.sh(f"sleep 998 & {chatter} echo started", timeout_s=20) == "started\n"
    box.put("leave", b"")
    eventually(lambda: box.get("survived").status_code == 200)
    assert box.count("sleep 998") == 1


def test_a_background_flood_does_not_hold_the_call(box):
    pid = box.run("yes & echo $! >&2")["stderr"]
    box.sh(f"kill {pid}")


def test_orphans_are_reaped(box):
    pid = box.sh("sleep 0.1 & echo $!").strip()
    eventually(lambda: box.run(f"test -e /proc/{pid}")["exit_code"] == 1)


def test_output_is_capped_at_a_whole_character(box):
    result = box.run("yes €€€ | tr -d '\\n' | head -c 30000000; echo finished >&2")
    assert (result["truncated"], result["exit_code"], result["stderr"]) == (True, 0, "finished\n")
    assert result["stdout"] == "€" * (4 * MIB // 3)


def test_characters_split_across_reads_arrive_whole(box):
    assert box.sh(EURO_SLOWLY) == "€"
    with streaming(box, EURO_SLOWLY) as response:
        assert [e["data"] for e in map(json.loads, response.iter_lines()) if "data" in e] == ["€"]
    assert box.sh(r"printf 'a\377\0\342'") == "a\ufffd\0\ufffd"


def test_a_stream_delivers_output_before_the_command_ends(box):
    with streaming(box, "echo one; until [ -e go ]; do sleep 0.05; done; echo two >&2") as response:
        events = map(json.loads, response.iter_lines())
        assert next(events)["type"] == "start"
        assert next(events) == {"type": "stdout", "data": "one\n"}
        box.put("go", b"")
        assert next(events) == {"type": "stderr", "data": "two\n"}
        [end] = events
        assert (end["type"], end["exit_code"]) == ("exit", 0)


def test_a_stream_waits_for_its_reader_and_outlives_it(box):
    with flat_memory(box.server), streaming(box, "yes | head -c 150M; touch done"):
        assert box.run("sleep 2; test -e done")["exit_code"] == 1
    eventually(lambda: box.get("done").status_code == 200)


def test_input_is_whole_even_if_the_caller_leaves(box):
    command = "until [ -e go ]; do sleep 0.05; done; wc -c > tmp; mv tmp count"
    with streaming(box, command, stdin="x" * MIB):
        pass
    box.sh("sleep 0.3; touch go")
    eventually(lambda: box.get("count").status_code == 200)
    assert int(box.get("count").text) == MIB


def test_running_out_of_memory_is_reported_and_survived(server, owner):
    with Box.created(server, owner, memory_mb=128) as box:
        result = box.run("python3 -c 'x = b\"x\" * 2**30'")
        assert (result["out_of_memory"], result["exit_code"]) == (True, 137)
        assert box.run("exit 1")["out_of_memory"] is False


def test_root_can_get_in_when_the_user_has_used_up_all_processes(server, owner):
    with Box.created(server, owner) as box:
        hog = """
        #include <unistd.h>
        int main() { pid_t p; while ((p = fork()) > 0); if (!p) pause(); }"""
        box.sh("cc -x c -o hog - && ./hog", stdin=hog)
        assert box.put("note", b"still works").status_code == 200
        box.sh("kill -9 -1", user="root")
        eventually(lambda: box.post("/exec", command="true").status_code == 200)


def test_the_agent_ignores_signals_from_inside(box):
    box.sh("for signal in TERM INT HUP KILL STOP; do kill -$signal 1; done", user="root")
    assert box.sh("echo alive") == "alive\n"


@pytest.mark.parametrize("route", ["/exec", "/exec/stream"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({}, (422, "invalid_request")),
        ({"command": "a\0b"}, (422, "invalid_request")),
        ({"command": "true", "timeout_s": 0}, (422, "invalid_request")),
        ({"command": "true", "env": {"A=B": "c"}}, (422, "invalid_request")),
        ({"command": "true", "user": "nobody-here"}, (422, "unknown_user")),
        ({"command": "true", "cwd": "missing"}, (422, "invalid_cwd")),
        ({"command": "true", "cwd": "/root"}, (422, "invalid_cwd")),
        ({"command": "#" + "€" * 100_000}, (413, "too_large")),
        ({"command": "cat", "stdin": "x" * 3 * MIB}, (413, "body_too_large")),
    ],
)
def test_bad_input(shared_box, route, body, expected):
    assert problem(shared_box.post(route, **body)) == expected
