import json

import pytest

from sandboxes.errors import Invalid
from sandboxes.templates import devcontainer


def read(content):
    return devcontainer.read(content, "/home/user/app", {"PATH": "/bin"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_it_is_read_however_an_editor_saved_it(encoding, newline):
    text = '// a\n{"containerEnv": {"A": "é /* b */", "N": 1,},\n} // c'.replace("\n", newline)

    assert read(text.encode(encoding)).env == {"A": "é /* b */", "N": "1"}


def test_commands_take_every_form_and_variables_are_filled_in():
    commands = {"A b": ["echo", "x y"], "c": "cd ${containerWorkspaceFolder}; echo ${HOME} 😀"}
    settings = {"postCreateCommand": commands, "containerEnv": {"T": "${localEnv:T:none}"}}

    found = read(json.dumps(settings).encode())

    assert found.post_create == {"a-b-1": "echo 'x y'", "c-2": "cd /home/user/app; echo ${HOME} 😀"}
    assert found.env == {"T": "none"}
    assert "localEnv:T" in found.notes[0]


def test_a_wrong_value_is_named_and_the_rest_holds():
    found = read(b'{"image": 3, "build": {}, "postStartCommand": [1], "forwardPorts": [80.0, 0]}')

    assert found.ports == [80]
    for note, key in zip(found.notes, ("image", "build", "postStart", "forward"), strict=True):
        assert key in note


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{", b"[" * 5000, b'{"a": "\xe9"}', b" " * 70_000]
)
def test_what_cannot_be_read_says_why(content):
    with pytest.raises(Invalid, match=r"devcontainer\.json cannot be read: \w"):
        read(content)
