"""The Git routes, with real Git inside a sandbox."""

import pytest

from sandboxes.client.git.credentials import Origin, secret_for
from sandboxes.secrets import Bound
from tests.projects.git_server import TOKEN
from tests.projects.support import ORIGIN, URL, colleague_pushes, give_secrets, serve_git
from tests.support.rest import problem

ODD_NAMES = ["-rf", ":(glob)*", "a b\n'\"$(x)", "caf\U0010fee9", "ü*"]


class Git:
    def __init__(self, box, repo):
        self.box, self.repo = box, repo

    def attempt(self, route, **body):
        return self.box.post(f"/git/{route}", repo=self.repo, **body)

    def do(self, route, **body):
        answer = self.attempt(route, **body)
        assert answer.is_success, answer.text
        return answer.json()

    def get(self, route, **params):
        return self.box.api.get(f"{self.box.url}/git/{route}", params={"repo": self.repo, **params})

    def items(self, route, field, **params):
        return [item[field] for item in self.get(route, **params).json()["items"]]

    def commit(self, message, **files):
        for name, text in files.items():
            self.box.put(f"{self.repo}/{name}", text)
        return self.do("commit", message=message, all=True)


def changes(status):
    return {f["path"]: f["conflict"] or (f["staged"], f["unstaged"]) for f in status["files"]}


@pytest.fixture
def git(box):
    assert box.post("/git/init", path="work/app").status_code == 201
    return Git(box, "work/app")


def test_odd_names_are_staged_committed_and_discarded_one_by_one(box, git, owner):
    for name in ODD_NAMES:
        box.put(f"work/app/{name}", "one\n")
    assert box.api.get(f"{box.url}/git/repositories").json()["items"] == ["/home/user/work/app"]
    assert git.items("log", "id") == []
    problem(git.attempt("commit", message="early"), 409, "nothing_to_commit")

    for name in ODD_NAMES:
        staged = changes(git.do("stage", paths=[name]))
        assert [path for path, change in staged.items() if change[0]] == [name]
        assert git.get("file", path=name).content == b"one\n"
        assert changes(git.do("unstage"))[name] == (None, "untracked")
    assert git.commit("First\n\n# kept")["files"] == []
    assert git.items("log", "author") == [owner.name]
    assert git.items("log", "message") == ["First\n\n# kept"]
    assert git.items("log/files", "path") == ODD_NAMES

    box.sh('cd work/app; for f in ./*; do echo two >>"$f"; done; mkdir d; touch d/new d/newer')
    assert "+two" in git.get("diff", path="-rf").json()["patch"]
    left = changes(git.do("discard", paths=[*ODD_NAMES[1:], "d/new"]))
    assert left == {"-rf": (None, "modified"), "d/newer": (None, "untracked")}
    problem(git.attempt("discard", paths=["d"]), 404, "git_object_not_found")

    box.sh("cd work/app; git checkout ./-rf; mv ./-rf moved; git add -N moved")
    assert changes(git.do("discard", paths=["moved"])) == {"d/newer": (None, "untracked")}
    box.sh("cd work/app; rm ./-rf; mkdir ./-rf; touch ./-rf/work")
    problem(git.attempt("discard", paths=["-rf"]), 409, "file_exists")
    box.sh("cd work/app; rm ./-rf/work; rmdir ./-rf; printf 'one\\ntwo\\n' >./-rf")


def test_renames_amending_identity_and_hooks(box, git):
    git.commit("First", a="text\n")
    box.sh("cd work/app; git mv a 'b c'; mkdir sub; git config user.name Ada")
    (moved,) = Git(box, "work/app/sub").get("status").json()["files"]
    assert (moved["path"], moved["old_path"], moved["staged"]) == ("b c", "a", "renamed")

    git.do("commit", message="Secnod")
    git.do("commit", message="Second", amend=True)

    page = git.get("log", limit=1).json()
    assert (page["items"][0]["message"], page["items"][0]["author"]) == ("Second", "Ada")
    assert git.items("log", "message", cursor=page["next_cursor"]) == ["First"]
    assert git.items("log/files", "old_path") == ["a"]
    assert git.get("file", path="a", revision="HEAD~1").content == b"text\n"
    problem(git.get("file", path="a"), 404, "git_object_not_found")
    problem(git.get("log", revision="--output=x"), 422, "invalid_request")
    problem(Git(box, "work").get("status"), 404, "not_a_repository")
    box.sh("cd work/app/.git/hooks; echo 'echo lint says no; exit 1' >pre-commit; chmod +x *")
    assert "lint says no" in problem(git.attempt("commit", amend=True), 422, "git_failed")


def test_a_repository_in_the_home_leaves_out_its_hidden_files(box):
    box.sh("mkdir .ssh; touch .ssh/key .gitignore main.py")
    assert list(changes(box.post("/git/init").json())) == [".gitignore", "main.py"]


def test_branches_and_a_merge_with_conflicts(box, git):
    git.commit("Base", a="base\n", b="base\n")
    assert git.do("branches", name="topic/x")["branch"] == "topic/x"
    box.delete("work/app/b")
    git.commit("Theirs", a="theirs\n")
    box.put("work/app/a", "dirty\n")
    problem(git.attempt("switch", branch="main"), 409, "uncommitted_changes")
    git.do("discard", paths=["a"])
    git.do("switch", branch="main")
    git.commit("Ours", a="ours\n", b="ours\n")
    problem(git.attempt("branches", name="main"), 409, "already_exists")

    problem(git.attempt("merge", branch="topic/x"), 409, "merge_conflict")
    assert git.do("abort")["operation"] is None
    git.attempt("merge", branch="topic/x")
    status = git.do("unstage")
    assert (status["operation"], status["message"]) == ("merge", "Merge branch 'topic/x'")
    assert changes(status) == {"a": "both_modified", "b": "deleted_by_them"}
    problem(git.attempt("commit", all=True), 409, "merge_conflict")
    git.do("resolve", path="a", side="ours")
    git.do("resolve", path="b", side="theirs")

    assert git.do("commit")["operation"] is None
    assert git.items("log", "message")[0] == "Merge branch 'topic/x'"
    assert box.sh("cat work/app/*") == "ours\n"


def test_push_and_pull_with_a_secret_that_goes_nowhere_else(box, git):
    serve_git(box.api, box.id)
    box.sh("git config --global credential.helper store")
    git.commit("First", a="one\n")
    problem(git.attempt("push"), 409, "no_remote")
    git.do("remotes", url=URL)

    give_secrets(box.api, box.id, GIT_TOKEN=TOKEN, GITHUB_TOKEN=TOKEN)
    assert f"GIT_HOST with the value {ORIGIN}" in problem(
        git.attempt("push"), 403, "git_login_failed"
    )
    assert box.sh("cat /tmp/served/seen-*") == ""
    give_secrets(box.api, box.id, GIT_TOKEN="wrong", GIT_HOST=ORIGIN)
    assert "refused the secret GIT_TOKEN" in problem(git.attempt("push"), 403, "git_login_failed")
    give_secrets(box.api, box.id, GIT_TOKEN=TOKEN, GIT_HOST=ORIGIN)
    assert git.do("push")["upstream"] == "origin/main"

    box.sh(colleague_pushes("b", "two"))
    git.commit("Mine", c="three\n")
    problem(git.attempt("push"), 409, "push_rejected")
    assert [git.do("fetch")[count] for count in ("ahead", "behind")] == [1, 1]
    assert [git.do("pull")[count] for count in ("ahead", "behind")] == [2, 0]
    assert git.do("push")["ahead"] == 0
    git.do("branches", name="topic")
    git.do("push")

    clone = Git(box, box.post("/git/clone", url=URL).json()["repo"])
    assert box.sh("cat app/[abc]") == "one\ntwo\nthree\n"
    assert sorted(clone.items("branches", "name")) == ["main", "origin/main", "origin/topic"]
    assert clone.do("switch", branch="origin/topic")["upstream"] == "origin/topic"
    problem(box.post("/git/clone", url=URL), 409, "already_exists")
    box.post("/git/clone", url=f"{ORIGIN}/moved/app.git", path="redirected")
    assert box.sh("cat /tmp/served/seen-7002; test ! -e redirected") == ""
    assert box.run(f"grep -r {TOKEN} ~")["exit_code"] == 1


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://github.com/a/b", "GITHUB_TOKEN"),
        ("http://github.com/a/b", None),
        ("https://github.com.example.org/a", None),
        ("https://github.com@example.org/a", None),
        ("https://first.example:443/other", "GIT_TOKEN"),
        ("https://first.example:8443/other", None),
        ("https://git.work.example/a", "GITEA"),
        ("http://git.work.example/a", None),
        ("https://gitlab.com/a", None),
    ],
)
def test_a_secret_is_chosen_by_the_remotes_origin(url, expected):
    bound = [Bound(name, ["*.work.example"], "", "") for name in ("API", "GITEA", "GITLAB_TOKEN")]
    env = dict.fromkeys(("GIT_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "API", "GITEA"), "x")
    assert secret_for(Origin.of(url), env, bound, "https://first.example/app.git") == expected
