"""Many players of a Mechanism, whose values form one array."""

from dataclasses import dataclass
from numbers import Integral

from hannan.actions import ActionSet
from hannan.errors import HannanError


@dataclass(frozen=True)
class Group:
    """`count` consecutive players, each of which chooses from `actions`.

    In a Mechanism's list of action sets, it stands for one argument and one result of each
    function. Those arrays have the axes (replicas, count, ...).
    """

    actions: ActionSet
    count: int

    def __post_init__(self) -> None:
        if not isinstance(self.actions, ActionSet):
            raise HannanError(
                f"Group: actions must be a Finite, Box, Simplex or Budget, got {self.actions!r}"
            )
        if not isinstance(self.count, Integral) or self.count < 1:
            raise HannanError(f"Group: count must be a positive integer, got {self.count!r}")
