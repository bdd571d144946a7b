"""A sandbox's client with the calls that look into its past."""

from tests.datapath.support import Box

HOME = "/home/user"


def ok(response):
    assert response.is_success, response.text
    return response.json()


class TimeBox(Box):
    def checkpoint(self):
        return ok(self.post("/checkpoints"))["id"]

    def changes_page(self, since, **params):
        return self.api.get(f"{self.url}/changes", params={"since": since, **params})

    def changes(self, since, **params):
        """Each changed path, shortened if it is in the home, with its change."""
        page = ok(self.changes_page(since, **params))
        assert (page["truncated"], page["next_cursor"]) == (False, None)
        return {item["path"].removeprefix(f"{HOME}/"): item["change"] for item in page["items"]}

    def diff(self, since, path):
        return ok(self.get(path, "/diff", since=since))

    def bring_back(self, checkpoint, path):
        return self.post("/files/restore", checkpoint=checkpoint, path=path)

    def export(self, **params):
        return self.api.get(f"{self.url}/home", params=params)

    def import_(self, archive):
        return self.api.put(f"{self.url}/home", content=archive)
