"""Agents, games and notebooks for Hannan, a referee for repeated games.

Arrays have the replica first. Players, actions and replicas count from 0, rounds from 1.
"""

from hannan._protocol.agent_session import play
from hannan._sweeps.results import Study, SweepResults
from hannan._sweeps.sweep import sweep
from hannan.actions import ActionSet, Box, Budget, Finite, Simplex
from hannan.agent import Agent, Feedback, RevealedGame, Seat
from hannan.contexts import Context
from hannan.errors import BadValue, HannanError, Unsupported
from hannan.group import Group
from hannan.history import History
from hannan.match import run, simulate
from hannan.mechanism import Mechanism
from hannan.per_replica import PerReplica
from hannan.player_values import PlayerValues
from hannan.results import MatchStopped, Results, load
from hannan.transcript import TranscriptEntry

__all__ = [
    "ActionSet",
    "Agent",
    "BadValue",
    "Box",
    "Budget",
    "Context",
    "Feedback",
    "Finite",
    "Group",
    "HannanError",
    "History",
    "MatchStopped",
    "Mechanism",
    "PerReplica",
    "PlayerValues",
    "Results",
    "RevealedGame",
    "Seat",
    "Simplex",
    "Study",
    "SweepResults",
    "TranscriptEntry",
    "Unsupported",
    "load",
    "play",
    "run",
    "simulate",
    "sweep",
]
