import pytest

from tests.browser.workbench.driver import Workbench


@pytest.fixture
def ide(page, api, sandbox):
    """The workbench of a fresh sandbox, not yet visited."""
    return Workbench(page, api, sandbox["id"])
