"""Other provers, run on lemmata's problem files."""

from typing import Any, NamedTuple

Problem = dict[str, Any]


class Answer(NamedTuple):
    verdict: str  # proved, refuted or undecided
    seconds: float


class Unsupported(Exception):
    """The peer has no way to state this problem."""
