"""The errors that lemmata raises on purpose."""


class LemmataError(Exception):
    """The base of lemmata's own errors."""


class InputError(LemmataError, ValueError):
    """Bad input. The message names the cause and, where there is one, the remedy."""


class Rejected(LemmataError):
    """A proof step does not apply to its goal. It says nothing about the truth of the goal."""


class TooLarge(InputError, Rejected):
    """A formula outgrew a limit: bad input if it was stated, and a failed step if a proof made it."""
