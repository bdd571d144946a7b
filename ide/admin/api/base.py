from typing import Annotated

from pydantic import AfterValidator, Field


def _tidied(text: str) -> str:
    """PostgreSQL refuses a NUL."""
    text = " ".join(text.split())
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


Text = Annotated[str, Field(max_length=200), AfterValidator(_tidied)]
