"""scp, sftp and git."""

import os
import random
import shlex
import subprocess

import pytest

from tests.support.rest import sh

LONG_AGO = 1_500_000_000


def described(folder):
    return {
        path.relative_to(folder): (
            path.stat().st_mode,
            path.stat().st_mtime,
            path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "src/empty").mkdir(parents=True)
    (folder / "src/big.bin").write_bytes(random.Random(2).randbytes(1_500_000))
    (folder / "a name, é.txt").write_bytes(b"one\r\ntwo")
    (folder / os.fsdecode(b"latin-\xe9")).touch(0o600)
    (folder / "run").touch(0o755)
    for path in folder.rglob("*"):
        os.utime(path, (LONG_AGO, LONG_AGO))
    return folder


# With that PATH the sandbox has no scp, like most OCI images.
@pytest.mark.parametrize("how", [(), ("-O",), ("-O", "-o", "SetEnv=PATH=/nowhere")], ids=str)
def test_scp_copies_a_tree_there_and_back_and_names_what_it_cannot(laptop, project, tmp_path, how):
    there = f"box:~/copy-{len(how)}"

    laptop.ok("scp", *how, "-rp", project, there)
    laptop.ok("scp", *how, "-rp", there, tmp_path / "back")

    assert described(tmp_path / "back") == described(project)
    denied = laptop.run("scp", *how, project / "run", "box:/etc/run")
    assert (denied.returncode, b"Permission denied" in denied.stderr) == (1, True)
    missing = laptop.run("scp", *how, "box:missing", tmp_path)
    assert (missing.returncode, b"No such file" in missing.stderr) == (1, True)


def test_sftp_manages_files_as_the_user(laptop, project, tmp_path):
    big = (project / "src/big.bin").read_bytes()
    (tmp_path / "part").write_bytes(big[:1000])
    sh(laptop.api, laptop.sandbox, "mkdir many && cd many && touch $(seq 250)")
    batch = f"""
        mkdir work
        cd work
        put {tmp_path}/part a
        reput -f {project}/src/big.bin a
        rename a b
        chmod 640 b
        ln -s b soft
        ln b hard
        reget soft {tmp_path}/part
        mkdir gone
        rmdir gone
        put {project}/run
        rm run
        df
        ls -l
        ls -1 ../many
    """

    shown = laptop.ok("sftp", "-b", "-", "box", stdin=batch.encode())

    assert (tmp_path / "part").read_bytes() == big
    assert shown.count("../many/") == 250
    assert "-rw-r----- 2 user user 1500000" in " ".join(shown.split())
    listing = "cd work; stat -c '%N %U' *"
    assert sh(laptop.api, laptop.sandbox, listing).splitlines() == [
        "'b' user",
        "'hard' user",
        "'soft' -> 'b' user",
    ]


def test_git_pushes_to_a_sandbox_and_clones_from_it(laptop, tmp_path):
    def git(*arguments):
        env = laptop.env | {"GIT_SSH_COMMAND": shlex.join(laptop.command("ssh"))}
        author = ("-c", "user.name=Ada", "-c", "user.email=ada@example.org")
        subprocess.run(["git", *author, *arguments], cwd=tmp_path, env=env, check=True)

    laptop.sh("git init --bare repo.git")
    (tmp_path / "file").write_text("hello")
    git("init")
    git("add", "file")
    git("commit", "-m", "First")

    git("push", "box:repo.git", "HEAD:refs/heads/main")
    git("clone", "box:repo.git", "clone")

    assert (tmp_path / "clone/file").read_text() == "hello"
