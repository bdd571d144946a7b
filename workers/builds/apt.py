"""How far `apt-get install` has come, read from what it prints."""

import re

_PLAN = re.compile(r"(\d{1,5}) upgraded, (\d{1,5}) newly installed")
# Each package gets one of each.
_STAGES = ("Get:", "Unpacking ", "Setting up ")


class AptProgress:
    def __init__(self) -> None:
        self.done = 0.0
        """From 0 to 1. It never goes back, even if a command runs apt twice."""
        self._expected = self._seen = 0

    def read(self, text: str) -> None:
        for line in text.splitlines():
            if plan := _PLAN.match(line):
                self._expected, self._seen = len(_STAGES) * sum(map(int, plan.groups())), 0
            elif self._seen < self._expected and line.startswith(_STAGES):
                self._seen += 1
                self.done = max(self.done, self._seen / self._expected)
