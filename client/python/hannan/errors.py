"""The package's exceptions, except MatchStopped, which is defined beside its Results."""


class HannanError(Exception):
    """A spec or a join was refused, or the server or the `hannan` program is missing."""


class BadValue(HannanError, ValueError):
    """An agent or a mechanism returned the wrong shape, type or value. Nothing was sent."""


class Unsupported(HannanError):
    """Raised in `Agent.start` to decline a kind of seat, which `hannan check` then skips."""
