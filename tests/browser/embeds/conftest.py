"""A docs site of the tests' own. At 127.0.0.1 it is another site than the app at localhost."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Site:
    """Serves `folder` at `origin`."""

    def __init__(self, folder):
        self.folder = folder
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder))
        self.netloc = f"127.0.0.1:{self.http.server_port}"
        self.origin = f"http://{self.netloc}"

    def page(self, body):
        """The address of a new page with this HTML in its body."""
        name = f"page-{len(list(self.folder.iterdir()))}.html"
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        html = f'<!doctype html><html lang="en">{head}<title>Docs</title><body>{body}'
        (self.folder / name).write_text(html)
        return f"{self.origin}/{name}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    made = Site(tmp_path_factory.mktemp("site"))
    threading.Thread(target=made.http.serve_forever, args=[0.05], daemon=True).start()
    yield made
    made.http.shutdown()
    made.http.server_close()


@pytest.fixture
def other_sites(site):
    return [site.netloc]
