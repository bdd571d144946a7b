"""Replay starts at a safe point, restores modes, and asks the terminal nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guest.history import CANCEL, History

seeded = settings(derandomize=True, deadline=None, max_examples=400, database=None)

# No token leaves a lasting setting, so that a replay is exactly a tail of the output.
TOKENS = [b"a", b"\r", b"\n", *(c.encode() for c in "é€😀")]
TOKENS += [b"\x1b[12;40H", b"\x1b[K", b"\x1b7", b"\x1b#8", b"\x1b]0;t\xc3\xadtle\x07"]
MODES = [b"1", b"25", b"1000", b"1049", b"2004"]
QUERIES = [b"\x1b[6n", b"\x1b[c", b"\x1b[>c", b"\x1b[>0q", b"\x1b[?2026$p", b"\x1b[18t", b"\x1b[?u"]
QUERIES += [b"\x1b]11;?\x07", b"\x1b]4;1;?\x1b\\", b"\x1b]52;c;?\x07", b"\x1bP$qm\x1b\\"]


def history_of(output, size, step):
    history = History(size)
    for start in range(0, len(output), step):
        history.append(output[start : start + step])
    return history


@seeded
@given(st.lists(st.sampled_from(TOKENS), min_size=20), st.integers(1, 30), st.integers(1, 50))
def test_replay_never_starts_inside_a_sequence_or_a_character(tokens, size, step):
    output = b"".join(tokens)
    replay = history_of(output, size, step).replay()
    assert replay in {b"".join(tokens[start:]) for start in range(len(tokens))}
    assert len(replay) >= min(size, len(output))


@seeded
@given(
    st.lists(st.tuples(st.sampled_from(MODES), st.sampled_from([b"h", b"l"]))), st.integers(1, 9)
)
def test_forgotten_output_leaves_the_latest_of_each_mode(changes, step):
    output = b"".join(b"\x1b[?" + mode + state for mode, state in changes) + b"." * 40
    restored = history_of(output, 8, step).replay().rstrip(b".").split(b"\x1b[?")[1:]
    assert sorted(restored) == sorted(mode + state for mode, state in dict(changes).items())


def test_colour_and_scroll_region_are_restored_until_a_reset():
    output = b"\x1b[4m\x1b[0m\x1b[2;20r\x1b[1m\x1b[31m" + b"." * 40
    assert history_of(output, 8, 5).replay().rstrip(b".") == b"\x1b[2;20r\x1b[1m\x1b[31m"
    assert history_of(output + b"\x1bc" + b"." * 40, 8, 5).replay().rstrip(b".") == b""


def test_the_tail_of_a_huge_image_is_not_shown_as_text():
    history = history_of(b"\x1bPq" + b"#" * 100_000 + b"\x1b\\$ ", 2000, 4096)
    assert history.replay().startswith(b"\x1b^#")
    assert len(history.replay()) < 5000


@pytest.mark.parametrize("query", QUERIES)
def test_queries_are_blanked_wherever_reading_starts(query):
    history = history_of(b"<" + query + b">", 100, 100)
    blanked = b"<" + CANCEL * len(query) + b">"
    assert history.replay() == blanked
    for position in range(history.end):
        assert history.read_muted(position, 100) == blanked[position:]


def test_ordinary_sequences_are_replayed_untouched():
    output = b"".join(TOKENS) + b"\x1b[22;0;0t\x1b[2 q\x1b[u\x1b]11;#000\x07\x1b]0;a;?\x07"
    assert history_of(output, 1000, 7).replay() == output
