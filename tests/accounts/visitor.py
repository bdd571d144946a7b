import re
from urllib.parse import urlsplit

import httpx

from tests.support.server import PLAIN_HTTP

PASSWORD = "plum-kettle-railway"


def twice(password):
    return {"password": password, "password_again": password}


class Visitor(httpx.Client):
    """A browser without scripts: it keeps cookies, follows redirects and submits forms."""

    def __init__(self, server):
        super().__init__(base_url=server.url, follow_redirects=True, timeout=60, **PLAIN_HTTP)

    def open(self, url):
        return self.get(urlsplit(url).path)

    def submit(self, url, *, to=None, **fields):
        return self.post(to or urlsplit(url).path, data=self.filled_in(url, **fields))

    def filled_in(self, url, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.open(url).text)[1]
        return {"csrfmiddlewaretoken": token, **fields}

    def sign_in(self, name, password=PASSWORD):
        return self.submit("/login", login=name, password=password)

    @property
    def name(self):
        """Whom the server takes this visitor for."""
        return self.get("/api/v1/me").json().get("username")
