"""A record of how an agent chose its actions, which is stored with the match."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TranscriptEntry:
    """One step of an agent's choice in one replica, such as one request to a language model."""

    round: int
    replica: int = 0
    prompt: str = ""
    reply: str = ""

    action: int | tuple[float, ...] | None = None
    """The action that this entry led to, if any: an index, or the components of a point."""

    notes: str = ""
    """Text that the agent keeps for later rounds."""

    prompt_tokens: int = 0
    reply_tokens: int = 0

    error: str = ""
    """Why the request or its reply gave no action."""

    fallback: bool = False
    """Whether `action` replaces a choice that failed. It is counted as an incident."""
