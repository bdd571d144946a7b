"""The names of keys, and the X keysyms that they and characters stand for. The host uses this."""

import re
import unicodedata

SHIFT, CAPS_LOCK = 0xFFE1, 0xFFE5

# xdotool's names first, and then those of browsers and of other computer-use tools.
_NAMED = {
    "Shift Shift_L": SHIFT,
    "Shift_R": 0xFFE2,
    "Ctrl Control Control_L": 0xFFE3,
    "Control_R": 0xFFE4,
    "Alt Alt_L Option": 0xFFE9,
    "Alt_R": 0xFFEA,
    "Super Super_L Meta Cmd Command Win": 0xFFEB,
    "Super_R": 0xFFEC,
    "Return Enter": 0xFF0D,
    "Tab": 0xFF09,
    "Escape Esc": 0xFF1B,
    "BackSpace": 0xFF08,
    "Delete Del": 0xFFFF,
    "Insert": 0xFF63,
    "Home": 0xFF50,
    "End": 0xFF57,
    "Page_Up Prior": 0xFF55,
    "Page_Down Next": 0xFF56,
    "Left ArrowLeft": 0xFF51,
    "Up ArrowUp": 0xFF52,
    "Right ArrowRight": 0xFF53,
    "Down ArrowDown": 0xFF54,
    "Menu ContextMenu": 0xFF67,
    "Print PrintScreen": 0xFF61,
    "Pause": 0xFF13,
    "Caps_Lock": CAPS_LOCK,
    "Num_Lock": 0xFF7F,
    "Scroll_Lock": 0xFF14,
    "KP_Enter": 0xFF8D,
    "KP_Multiply": 0xFFAA,
    "KP_Add": 0xFFAB,
    "KP_Subtract": 0xFFAD,
    "KP_Decimal": 0xFFAE,
    "KP_Divide": 0xFFAF,
    **{f"KP_{digit}": 0xFFB0 + digit for digit in range(10)},
    **{f"F{number}": 0xFFBD + number for number in range(1, 25)},
}
_PUNCTUATION = """
    space exclam quotedbl numbersign dollar percent ampersand apostrophe parenleft parenright
    asterisk plus comma minus period slash colon semicolon less equal greater question at
    bracketleft backslash bracketright asciicircum underscore grave braceleft bar braceright
    asciitilde
"""
_NAMED |= zip(
    _PUNCTUATION.split(),
    (code for code in range(0x20, 0x7F) if not chr(code).isalnum()),
    strict=True,
)
NAMES = [name for names in _NAMED for name in names.split()]
_MODIFIERS = range(SHIFT, 0xFFED)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


_BY_NAME = {_plain(name): keysym for names, keysym in _NAMED.items() for name in names.split()}


def of_character(character: str) -> int:
    """Raises ValueError for one that no key types."""
    if character in "\n\r\t":
        return _BY_NAME["tab" if character == "\t" else "return"]
    if unicodedata.category(character) == "Cc":
        raise ValueError(character)
    return ord(character) if ord(character) < 0x100 else 0x0100_0000 + ord(character)


def of_chord(chord: str) -> list[int]:
    """The keys of `ctrl+shift+t`, in order. Raises ValueError with the name that is unknown."""
    names = [name.strip() or name for name in re.split(r"(?<=[^+])\+", chord)]
    keysyms: list[int] = []
    for name in names:
        if len(name) == 1:
            # Agents write Ctrl+A for what is printed on the key, and mean no Shift.
            is_key_cap = name.isascii() and any(keysym in _MODIFIERS for keysym in keysyms)
            keysyms.append(of_character(name.lower() if is_key_cap else name))
        elif _plain(name) in _BY_NAME:
            keysyms.append(_BY_NAME[_plain(name)])
        else:
            raise ValueError(name)
    return keysyms
