"""Terminal modes, by their numbers in RFC 4254, section 8."""

import termios

from guest.terminals import IUTF8

_INPUT, _OUTPUT, _LOCAL, _CHARACTERS = 0, 1, 3, 6
_NO_CHARACTER = 255
_IUTF8_NUMBER = 42
# The first number of each run, and the field that it belongs to. Linux lacks a few of the names.
_RUNS = [
    (1, _CHARACTERS, "VINTR VQUIT VERASE VKILL VEOF VEOL VEOL2 VSTART VSTOP VSUSP VDSUSP"),
    (12, _CHARACTERS, "VREPRINT VWERASE VLNEXT VFLUSH VSWTCH VSTATUS VDISCARD"),
    (30, _INPUT, "IGNPAR PARMRK INPCK ISTRIP INLCR IGNCR ICRNL IUCLC IXON IXANY IXOFF IMAXBEL"),
    (50, _LOCAL, "ISIG ICANON XCASE ECHO ECHOE ECHOK ECHONL NOFLSH TOSTOP IEXTEN ECHOCTL ECHOKE"),
    (70, _OUTPUT, "OPOST OLCUC ONLCR OCRNL ONOCR ONLRET"),
]
_MODES: dict[int, tuple[int, int]] = {
    number: (field, getattr(termios, name))
    for first, field, names in _RUNS
    for number, name in enumerate(names.split(), first)
    if hasattr(termios, name)
} | {_IUTF8_NUMBER: (_INPUT, IUTF8)}


def apply(fd: int, modes: list[list[int]]) -> None:
    """Each mode is a number and a value. Unknown ones are skipped, as the RFC asks."""
    settings = termios.tcgetattr(fd)
    settings[_INPUT] |= IUTF8
    for number, value in modes:
        if number not in _MODES:
            continue
        field, which = _MODES[number]
        if field == _CHARACTERS:
            settings[field][which] = bytes([0 if value >= _NO_CHARACTER else value])
        else:
            settings[field] = settings[field] | which if value else settings[field] & ~which
    termios.tcsetattr(fd, termios.TCSANOW, settings)
