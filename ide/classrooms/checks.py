"""What an assignment is graded by."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from ide.api.base import Body

MAX_TESTS = 500

Points = Annotated[float, Field(ge=0, le=100_000)]
Label = Annotated[str, Field(min_length=1, max_length=300)]
Text = Annotated[str, Field(max_length=200_000)]
Outcome = Literal["passed", "failed", "timed_out", "not_run"]


def in_project(path: str) -> str:
    if path.startswith(("/", "~")) or ".." in path.split("/") or not path.strip("./ "):
        raise ValueError("must be a path inside the project, relative to its folder")
    return path.removeprefix("./")


ProjectPath = Annotated[str, Field(max_length=4096), AfterValidator(in_project)]


class _Check(Body):
    name: Label
    command: str = Field(min_length=1, max_length=8192, description="Run in the project's folder.")
    hidden: bool = Field(False, description="Students get only its name and score.")


class OutputCheck(_Check):
    kind: Literal["output"]
    stdin: Text = ""
    expected: Text = ""
    compare: Literal["lines", "exact", "contains"] = Field(
        "lines", description="`lines` ignores spaces at the ends of lines, and blank last lines."
    )
    points: Points = 1
    timeout_s: int = Field(10, ge=1, le=3600)


class JUnitTest(Body):
    name: Annotated[str, Field(min_length=1, max_length=2000)]
    label: Label | None = Field(None, description="Shown in place of its name.")
    points: Points = 1
    hidden: bool = False


class JUnitCheck(_Check):
    kind: Literal["junit"]
    report: ProjectPath = Field("report.xml", description="Where the command writes its XML.")
    tests: list[JUnitTest] = Field(
        [], max_length=MAX_TESTS, description="Only these count. If empty, publishing finds them."
    )
    timeout_s: int = Field(60, ge=1, le=3600)


Check = Annotated[OutputCheck | JUnitCheck, Field(discriminator="kind")]
_CHECKS: TypeAdapter[list[Check]] = TypeAdapter(list[Check])


class Result(BaseModel):
    outcome: Outcome
    message: str = ""


@dataclass(frozen=True)
class Test:
    key: str
    """Stays the same while its name and its check's do, and gives neither away."""
    name: str
    label: str
    points: float
    hidden: bool


def read(stored: Any) -> list[Check]:
    return _CHECKS.validate_python(stored)


def distinct(checks: list[Check]) -> list[Check]:
    if len({check.name for check in checks}) < len(checks):
        raise ValueError("must each have a name of their own")
    keys = [test.key for check in checks for test in tests_of(check)]
    if len(set(keys)) < len(keys):
        raise ValueError("must not list a test twice")
    if len(keys) > MAX_TESTS:
        raise ValueError(f"may have {MAX_TESTS} tests in all")
    return checks


def tests_of(check: Check) -> Iterator[Test]:
    def key(name: str) -> str:
        return hashlib.sha256(f"{check.name}\0{name}".encode()).hexdigest()[:12]

    if isinstance(check, OutputCheck):
        yield Test(key(""), check.name, check.name, check.points, check.hidden)
        return
    for test in check.tests:
        is_hidden = check.hidden or test.hidden
        yield Test(key(test.name), test.name, test.label or test.name, test.points, is_hidden)


def all_tests(stored: Any) -> list[Test]:
    return [test for check in read(stored) for test in tests_of(check)]
