import pytest

from tests.browser.workbench.driver import Workbench
from tests.browser.workbench.notebook_driver import NotebookTab


@pytest.fixture
def ide(page, api, sandbox):
    """The workbench of a fresh sandbox, not yet visited."""
    return Workbench(page, api, sandbox["id"])


@pytest.fixture
def notebook(page, api, sandbox):
    """Like `ide`, for tests of notebooks."""
    return NotebookTab(page, api, sandbox["id"])
