"""Counts the words in a file: python main.py README.md"""

import re
import sys
from collections import Counter
from pathlib import Path


def most_common(text: str, count: int = 5) -> list[tuple[str, int]]:
    return Counter(re.findall(r"\w+", text.lower())).most_common(count)


if __name__ == "__main__":
    path = Path(sys.argv[1] if len(sys.argv) > 1 else "README.md")
    for word, times in most_common(path.read_text()):
        print(f"{times:4} {word}")
