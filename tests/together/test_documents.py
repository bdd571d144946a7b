"""One file, several editors, and the disk."""

import asyncio
import json
import os
import random
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guest.protocol import StreamError
from tests.datapath.support import Box, closing_words
from tests.together.support import Editor, document_socket
from workers.documents import encodings, updates
from workers.documents.document import PAUSE_S
from workers.documents.shared_text import SharedText

FILES = {
    "utf-8": "\ufeffnaïve 😀\r\nend\r\n",
    "utf-16-le": "\ufeffnaïve 😀\r\nend",
    "utf-16-be": "\ufeffone\nend\n",
    "cp1252": "Le café coûte 3 € à Genève\nend\n",
    "cp932": "これは日本語のテキストです。\nend\n",
    "cp1251": "Это обычный текст на русском языке.\nend\n",
    "gb18030": "这是一个中文的文本文件，用来测试编码。\nend\n",  # noqa: RUF001
}


@pytest.mark.parametrize("encoding", FILES)
def test_an_encoding_is_recognised(encoding):
    text, form = encodings.decode(FILES[encoding].encode(encoding))

    assert form.encoding == encoding
    assert text == FILES[encoding].removeprefix("\ufeff").replace("\r\n", "\n")


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from([b"\r", b"\n", b"\xff\xfe", b"\xef\xbb\xbf"]) | st.binary(max_size=4))
)
def test_whatever_opens_is_written_back_the_same(parts):
    content = b"".join(parts)
    try:
        opened = encodings.decode(content)
    except StreamError:
        assert b"\0" in content
    else:
        assert encodings.encode(*opened) == content


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("ab😀\r\n", max_size=30), min_size=2, max_size=3), st.sampled_from([1, 20]))
def test_any_change_on_disk_is_taken_in_exactly(versions, repeats):
    shared = SharedText(versions[0] * repeats)
    for text in versions[1:]:
        asyncio.run(shared.take_from_disk(text * repeats))
        assert shared.text == text * repeats
    shared.drop_carriage_returns()
    assert shared.text == (text * repeats).replace("\r\n", "\n")
    assert updates.count_items(shared.whole(), "text") >= bool(shared.text)


def test_a_file_keeps_its_encoding_line_ends_and_mode(box):
    for encoding in ("utf-8", "utf-16-le", "cp1252"):
        box.put("kept.txt", FILES[encoding].encode(encoding))
        box.sh("chmod 751 kept.txt")
        editor = Editor(box, "kept.txt")
        editor.type("end", "é\n")

        line_end = "\r\n" if "\r" in FILES[encoding] else "\n"
        assert editor.saved() == FILES[encoding].replace("end", f"endé{line_end}").encode(encoding)
        assert box.sh("stat -c %a kept.txt") == "751\n"

    editor.type("end", "日")
    assert editor.ask("save") == "unencodable"
    assert editor.ask("set_format", encoding="rot13") == "unknown_encoding"
    assert editor.ask("set_format", encoding="UTF8", line_end="\r\n") is None
    assert box.get("kept.txt").content == editor.text.replace("\n", "\r\n").encode()
    assert editor.ask("reopen", encoding="ascii") == "wrong_encoding"
    assert editor.ask("reopen", encoding="latin-1") is None
    assert "cafÃ©" in editor.text


def test_editors_and_a_shell_change_one_file_at_once(box, guest_of):
    """Seeded. Each side's additions arrive once, in order, whatever the others do meanwhile."""
    ann = Editor(box, "all.txt", "é ann:\n😀 bob:\nshell:\n")
    bob = Editor(guest_of(box, "editor"), "all.txt")
    chance = random.Random(5)
    for number in range(30):
        for editor, name in ((ann, "ann:"), (bob, "bob:")):
            editor.type(name, f" {number}")
            if chance.random() < 0.2:
                editor.ask("save")
        if number % 10 == 0:
            ann.ask("save")
            bob.ask("save")
            unsent = ann.change("shell:", "!")
            box.sh(f"echo line {number} >> all.txt")
            ann.send(unsent)

    typed = "".join(f" {number}" for number in reversed(range(30)))
    expected = f"é ann:{typed}\n😀 bob:{typed}\nshell:!!!\nline 0\nline 10\nline 20\n"
    for editor in (ann, bob):
        editor.until(lambda editor=editor: editor.text == expected)
    assert bob.saved().decode() == expected

    bob.socket.send(json.dumps({"type": "cursor", "cursor": "here"}))
    ann.until(lambda: ann.last["people"]["items"][1]["cursor"] == "here")
    names = [person["name"] for person in ann.last["people"]["items"]]
    assert names == [box.account.name, bob.box.account.name]


def test_edits_made_offline_merge_with_a_rewrite_on_disk(box):
    editor = Editor(box, "real.py", "def old():\n    return 1\n")
    box.sh("ln -s real.py link.py")
    other = Editor(box, "link.py")
    epoch = editor.last["welcome"]["epoch"]
    assert other.last["welcome"]["epoch"] == epoch
    box.close_sockets()
    offline = editor.change("return 1", " + 1")
    box.sh("sed -i 's/old/renamed/; 1i # é' real.py")

    editor.connect()
    assert editor.last["welcome"]["epoch"] == epoch
    editor.send(offline)
    assert editor.saved().decode() == "# é\ndef renamed():\n    return 1 + 1\n"


def test_text_that_cannot_be_saved_waits_and_a_deleted_file_stays_deleted(box):
    # An emptied file is waited for only briefly, and a slow machine may outlast that.
    for path in (f"gone/note{number}.txt" for number in range(10)):
        editor = Editor(box, path, "a\nb\n")
        box.sh(f"chmod -w {path}")
        editor.type("a", "1")
        assert editor.ask("save") == "permission_denied"
        rewrite = f"sleep 0.1 > {path}; printf 'a\\nb2\\n' > {path}"
        times = box.sh(f"chmod +w {path}; echo $EPOCHREALTIME; {rewrite}; echo $EPOCHREALTIME")
        began, ended = map(float, times.split())
        if ended - began < PAUSE_S:
            break
    editor.until(lambda: editor.text == "a1\nb2\n")
    assert editor.saved() == b"a1\nb2\n"

    box.sh("rm -r gone")
    editor.type("b2", "3")
    assert editor.ask("save") == "deleted"
    assert box.get(path).status_code == 404
    assert editor.ask("save", overwrite=True) is None
    box.sh(f"echo c >> {path}")
    editor.until(lambda: editor.text == "a1\nb23\nc\n")


def test_the_last_keystroke_is_saved_after_the_tab_closes(box):
    editor = Editor(box, "last.txt", "x")
    editor.type("x", "y" * 1_500_000)
    editor.socket.close()

    assert len(Editor(box, "last.txt").saved()) == 1_500_001


def test_what_cannot_be_opened_says_why(box):
    box.sh("printf 'a\\0' > binary; head -c 3M /dev/zero | tr '\\0' a > large; mkdir folder")

    for path, expected in {
        "binary": (4400, "binary_file"),
        "large": (4400, "file_too_large"),
        "folder": (4400, "is_a_directory"),
        "/etc/shadow": (4400, "permission_denied"),
        "missing": (4404, "file_not_found"),
    }.items():
        assert closing_words(document_socket(box, path)) == expected, path


def test_a_bad_update_is_refused_and_a_crash_starts_another_epoch(server, box):
    first = Editor(box, "epoch.txt", "whole")
    second = Editor(box, "epoch.txt")
    nested_arrays = b"\x01\x01\x05\x00\x08\x01\x01x\x01" + b"\x75\x01" * 30_000 + b"\x7e\x00"
    first.send(nested_arrays)
    assert closing_words(first.socket) == (4400, "bad_message")
    assert second.ask("save") is None
    os.kill(server.pid_of("documents"), signal.SIGKILL)
    assert closing_words(second.socket)[0] == 4503

    third = Editor(box, "epoch.txt")
    assert third.text == "whole"
    assert third.last["welcome"]["epoch"] != second.last["welcome"]["epoch"]


def test_two_web_processes_share_one_document(server, box, guest_of):
    with server.second_web_process() as other_server:
        theirs = guest_of(box, "editor")
        far = Box(other_server, theirs.account, theirs.api, box.id)
        ann, bob = Editor(box, "two.txt", "a\nb\n"), Editor(far, "two.txt")
        ann.type("a", "1")
        bob.type("b", "2")
        for editor in (ann, bob):
            editor.until(lambda editor=editor: editor.text == "a1\nb2\n")
        assert bob.saved() == b"a1\nb2\n"

        box.api.delete(f"{box.url}/shares/{theirs.account.name}")
        assert closing_words(bob.socket) == (4404, "sandbox_not_found")
        far.close_sockets()
