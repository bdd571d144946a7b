import pytest
from playwright.sync_api import expect

from tests.browser.conftest import TIMEOUT_MS

PATIENT_MS = 90_000


@pytest.fixture
def new_page(new_page):
    """Waits longer, because one click here can copy a disk and start several sandboxes."""

    def open_page(*args, **options):
        page = new_page(*args, **options)
        page.context.set_default_timeout(PATIENT_MS)
        return page

    expect.set_options(timeout=PATIENT_MS)
    yield open_page
    expect.set_options(timeout=TIMEOUT_MS)
