"""The computer-use actions, checked as far as they can be without seeing the screen."""

import difflib
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from guest.desktop import MAX_SIDE, MIN_SIDE, keys

MAX_WAIT_S = 60


def _chord(text: str) -> str:
    try:
        keys.of_chord(text)
    except ValueError as error:
        (name,) = error.args
        near = difflib.get_close_matches(name.title(), keys.NAMES, 1, 0.7)
        advice = f"Did you mean {near[0]!r}?" if near else "To enter text, use `type`."
        raise ValueError(
            f"there is no key {name!r}. {advice} Keys are like `Enter`, `F5` and `ctrl+shift+t`"
        ) from None
    return text


def _typeable(text: str) -> str:
    if found := re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text):
        raise ValueError(f"no key types the control character U+{ord(found[0]):04X}. Use `key`")
    return text


def _shell_text(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


def _url(text: str) -> str:
    if not re.fullmatch(r"(https?://|file://|about:|data:|chrome://).+", text, re.I | re.S):
        raise ValueError("must start with https://, http://, file://, data:, about: or chrome://")
    return text


Chord = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_chord)]
Coordinate = Annotated[int, Field(description="In pixels, from the screen's top left corner.")]
Side = Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)]
Button = Literal["left", "middle", "right", "back", "forward"]
Notches = Annotated[int, Field(ge=-100, le=100)]
Scale = Annotated[float, Field(ge=0.05, le=1, description="0.5 halves the width and the height.")]


class _Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _AtAPoint(_Checked):
    x: Coordinate | None = Field(None, description="Without `x` and `y`, where the pointer is.")
    y: Coordinate | None = None

    @model_validator(mode="after")
    def _has_both(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both `x` and `y`, or neither")
        return self


class _WithKeys(_AtAPoint):
    hold: Chord | None = Field(None, description="Keys to hold meanwhile, such as `ctrl+shift`.")


class MoveAction(_Checked):
    type: Literal["move"]
    x: Coordinate
    y: Coordinate


class ClickAction(_WithKeys):
    type: Literal["click"]
    button: Button = "left"
    count: int = Field(1, ge=1, le=3)


class DoubleClickAction(_WithKeys):
    type: Literal["double_click"]
    button: Button = "left"


class ButtonAction(_AtAPoint):
    type: Literal["mouse_down", "mouse_up"]
    button: Button = "left"


class DragAction(_WithKeys):
    type: Literal["drag"]
    to_x: Coordinate
    to_y: Coordinate
    button: Button = "left"


class ScrollAction(_WithKeys):
    type: Literal["scroll"]
    dx: Notches = Field(0, description="Notches of the wheel to the right. Negative is left.")
    dy: Notches = Field(0, description="Notches of the wheel down. Negative is up.")

    @model_validator(mode="after")
    def _goes_somewhere(self) -> Self:
        if not (self.dx or self.dy):
            raise ValueError("give `dy` or `dx`")
        return self


class TypeAction(_Checked):
    type: Literal["type"]
    text: Annotated[str, Field(max_length=10_000), AfterValidator(_typeable)]


class KeyAction(_Checked):
    type: Literal["key"]
    key: Chord = Field(examples=["ctrl+l"])
    count: int = Field(1, ge=1, le=100)


class WaitAction(_Checked):
    type: Literal["wait"]
    seconds: float = Field(ge=0, le=MAX_WAIT_S)


class QueryAction(_Checked):
    type: Literal["cursor_position", "windows"]


class FocusWindowAction(_Checked):
    type: Literal["focus_window"]
    id: int


class LaunchAction(_Checked):
    type: Literal["launch"]
    command: Annotated[str, Field(min_length=1, max_length=8192), AfterValidator(_shell_text)]
    wait_s: float = Field(15, ge=0, le=MAX_WAIT_S, description="The most to wait for its window.")


class OpenUrlAction(_Checked):
    type: Literal["open_url"]
    url: Annotated[str, Field(max_length=65_536), AfterValidator(_url)]
    wait_s: float = Field(30, ge=0, le=MAX_WAIT_S, description="The most to wait for it to load.")


class ResizeAction(_Checked):
    type: Literal["resize"]
    width: Side
    height: Side


class Region(_Checked):
    x: Coordinate
    y: Coordinate
    width: int = Field(ge=1)
    height: int = Field(ge=1)


class ScreenshotAction(_Checked):
    type: Literal["screenshot"]
    region: Region | None = None
    scale: Scale = 1


Action = Annotated[
    MoveAction
    | ClickAction
    | DoubleClickAction
    | ButtonAction
    | DragAction
    | ScrollAction
    | TypeAction
    | KeyAction
    | WaitAction
    | QueryAction
    | FocusWindowAction
    | LaunchAction
    | OpenUrlAction
    | ResizeAction
    | ScreenshotAction,
    Field(discriminator="type"),
]
