"""docs/agents.md, run as it is written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "agents.md"
RUNNERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-euo", "pipefail", "-c"]}


@pytest.mark.parametrize("language", RUNNERS)
def test_the_examples_run_and_leave_no_sandbox(language, client, signed_in, tmp_path):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    assert {kind for kind, _ in blocks} == set(RUNNERS)
    script = "\n".join(code for kind, code in blocks if kind == language)
    env = signed_in | {"PATH": f"{Path(sys.executable).parent}:{signed_in['PATH']}"}
    before = [each.id for each in client.list()]
    done = subprocess.run(
        [*RUNNERS[language], script],
        env=env,
        cwd=tmp_path,
        input="",
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [each.id for each in client.list()] == before
