import pytest

from tests.browser.workbench.driver import Workbench
from tests.browser.workbench.notebook_driver import NotebookTab


@pytest.fixture
def ide(tab, api, sandbox):
    """The workbench of a fresh sandbox, not yet visited."""
    return Workbench(tab, api, sandbox["id"])


@pytest.fixture
def notebook(tab, api, sandbox):
    """Like `ide`, for tests of notebooks."""
    return NotebookTab(tab, api, sandbox["id"])
