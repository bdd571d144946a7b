"""A docs page that frames an embed, and talks to it as a host would."""

from itertools import count
from urllib.parse import urlencode

HOST = """
<input aria-label="Search">
<div style="height: {gap}px"></div>
<script>
  window.heard = [];
  addEventListener("message", (event) => heard.push(event.data));
</script>
<iframe src="{src}" title="Example" style="width: 100%; height: 480px; border: 0"></iframe>
"""
SEND = """([message, origin]) => frames[0].postMessage(message, origin)"""
LAST_TYPES = ["ready", "exit", "result", "error"]
HEARD = "([id, types]) => heard.some((each) => each.id === id && types.includes(each.type))"


class Docs:
    def __init__(self, page, site, made, gap=0, **options):
        self.page, self._ids = page, count()
        self._origin = made["url"].partition("/e/")[0]
        page.goto(site.page(HOST.format(gap=gap, src=f"{made['url']}?{urlencode(options)}")))
        self.frame = page.frame_locator("iframe")

    def send(self, kind, **fields):
        message = {"forkyard": 1, "type": kind, "id": next(self._ids), **fields}
        self.page.evaluate(SEND, [message, self._origin])
        return message["id"]

    def answers(self, request, until=LAST_TYPES):
        self.page.wait_for_function(HEARD, arg=[request, until], polling=20)
        return [each for each in self.heard() if each.get("id") == request]

    def ask(self, kind, **fields):
        """The last answer."""
        return self.answers(self.send(kind, **fields))[-1]

    def run(self, **fields):
        """The text of each stream, and the exit code."""
        *outputs, last = self.answers(self.send("run", **fields))
        assert last["type"] == "exit", last
        streams = {}
        for output in outputs:
            streams[output["stream"]] = streams.get(output["stream"], "") + output["text"]
        return streams, last["code"]

    def heard(self):
        return self.page.evaluate("heard")

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)
