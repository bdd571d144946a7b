"""Who gets in, what wakes a sandbox, and what closes a connection."""

import socket
import time
from contextlib import AsyncExitStack, ExitStack

import asyncssh
import pytest

from ide.ssh.login import MAX_CHANNELS_PER_USER, MAX_CONNECTIONS_PER_USER
from ide.ssh.server import MAX_STRANGERS
from tests.ssh.support import Laptop, read_until
from tests.support.rest import act, create, read
from tests.support.server import eventually


def refusal(laptop, *options):
    result = laptop.run("ssh", *options, "box", "echo in")
    assert (result.returncode, result.stdout) == (255, b"")
    return result.stderr.decode()


def farewell(ssh):
    assert ssh.wait(30) == 255
    return ssh.stderr.read().decode()


def test_a_name_serves_unless_it_is_ambiguous(laptop):
    assert laptop.ok("ssh", "-l", "my box", "box", "hostname") == laptop.sandbox["id"]

    twin = create(laptop.api, name="my box")
    assert twin["id"] in refusal(laptop, "-l", "my box")
    laptop.api.delete(f"/sandboxes/{twin['id']}")


def test_only_owners_and_editors_get_in_and_revoking_closes(laptop, api, account, tmp_path):
    guest = Laptop(tmp_path, api, laptop.sandbox, "-t", "ecdsa")
    share = f"/sandboxes/{laptop.sandbox['id']}/shares/{account.name}"
    missing = refusal(guest, "-l", "a" * 12).replace("a" * 12, laptop.sandbox["id"])
    assert f"{account.name}, who can edit no sandbox" in missing
    assert refusal(guest) == missing
    laptop.api.put(share, json={"role": "viewer"}).raise_for_status()
    assert refusal(guest) == missing

    laptop.api.put(share, json={"role": "editor"}).raise_for_status()
    with guest.connected() as ssh, laptop.connected() as owners:
        laptop.api.delete(share).raise_for_status()

        assert "you may not edit it" in farewell(ssh)
        owners.stdin.write(b"still here\n")
        assert owners.stdout.readline() == b"still here\n"


def test_deleting_the_key_or_deactivating_the_user_closes_connections(
    server, own_laptop, account, tmp_path_factory
):
    api, sandbox = own_laptop.api, own_laptop.sandbox
    second = Laptop(tmp_path_factory.mktemp("second"), api, sandbox, "-t", "rsa", "-b", "2048")

    with own_laptop.connected() as first_ssh, second.ssh("-v", "-N", "box") as second_ssh:
        read_until(second_ssh.stderr.fileno(), b"Authenticated to")
        api.delete(f"/ssh-keys/{own_laptop.key['id']}").raise_for_status()
        assert "Your SSH key was deleted" in farewell(first_ssh)
        assert "Permission denied (publickey)" in refusal(own_laptop)
        assert second_ssh.poll() is None

        with server.client(server.new_user(admin=True)) as admin:
            admin.patch(f"/users/{account.name}", json={"active": False}).raise_for_status()
            assert "your account deactivated" in farewell(second_ssh)
            assert "Permission denied (publickey)" in refusal(second)
            admin.patch(f"/users/{account.name}", json={"active": True})


def test_connecting_wakes_only_use_keeps_awake_and_sleep_closes(own_laptop):
    api, sandbox = own_laptop.api, own_laptop.sandbox
    act(api, sandbox, "stop")

    def last_active():
        return read(api, sandbox)["last_active_at"]

    def is_idle():
        before = last_active()
        time.sleep(0.8)
        return last_active() == before

    ticking = "while sleep 0.1; do echo tick; done"
    with own_laptop.ssh("-tt", "box", ticking) as terminal, own_laptop.connected() as pipe:
        read_until(terminal.stdout.fileno(), b"tick")
        eventually(is_idle)
        terminal.stdin.write(b"x")
        eventually(lambda: read(api, sandbox)["last_activity"] == "typing")
        pipe.stdin.write(b"x")
        eventually(lambda: read(api, sandbox)["last_activity"] == "api")

        act(api, sandbox, "pause")
        assert "The sandbox is paused" in farewell(terminal)

    with own_laptop.ssh("-v", "-N", "box") as tunnel:
        eventually(lambda: read(api, sandbox)["state"] == "running")
        act(api, sandbox, "stop")
        assert "The sandbox is stopped" in farewell(tunnel)


def test_connections_that_never_sign_in_give_way_to_new_ones(laptop):
    with ExitStack() as stack:
        silent = []
        for _ in range(MAX_STRANGERS + 1):
            silent.append(stack.enter_context(socket.create_connection(("127.0.0.1", laptop.port))))
            assert silent[-1].recv(100).startswith(b"SSH-2.0-")

        assert silent[0].recv(100) == b""
        assert laptop.sh("echo in") == "in"


async def test_a_users_channels_and_connections_are_bounded(laptop):
    async with AsyncExitStack() as stack:
        first = await stack.enter_async_context(laptop.library_client())
        for _ in range(MAX_CHANNELS_PER_USER):
            await first.create_server(lambda *_: None, "", 0)
        second = await stack.enter_async_context(laptop.library_client())
        with pytest.raises(asyncssh.ChannelOpenError, match="Close some"):
            await second.run("true")

        first.close()
        await first.wait_closed()
        for _ in range(MAX_CONNECTIONS_PER_USER - 1):
            last = await stack.enter_async_context(laptop.library_client())
        assert (await last.run("echo in")).stdout == "in\n"
        assert "SSH connections open" in refusal(laptop)
