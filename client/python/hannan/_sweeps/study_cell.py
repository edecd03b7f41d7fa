"""One cell of a study: its spec as the caller prepares it, and its match on a worker."""

import copy
import pickle
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from hannan._engine import spec_serialization
from hannan._engine.c_interface import Match
from hannan._engine.program import read_engine_release
from hannan._sweeps.directory import Outcome, encode_results
from hannan._sweeps.seat_numbering import list_entry_seats
from hannan.agent import Agent, may_read_context
from hannan.errors import HannanError
from hannan.match import simulate
from hannan.results import STATISTICS, Results


def prepare_cell(spec: Mapping[str, Any]) -> tuple[bytes, float]:
    """Returns the payload for `play_cell`, and the fraction of memory that the match needs."""
    plain_spec, learners = _extract_learners(spec)
    text, options = spec_serialization.serialize_for_library(plain_spec, {})
    options |= {"seats": dict.fromkeys(learners, "agent"), "describe_only": True}
    options["reads_context"] = any(map(may_read_context, learners.values()))
    match = Match.open(text, options).description
    memory_fraction = match["memory_bytes"] / match["memory_limit_bytes"]
    return cloudpickle.dumps((plain_spec, learners)), memory_fraction


def play_cell(payload: bytes, engine_release: str) -> Outcome:
    """Returns the results or an error message. `engine_release` is that of the caller."""
    try:
        if (worker_release := _read_worker_release()) != engine_release:
            raise HannanError(
                f"the worker has engine release {worker_release}, expected {engine_release}; "
                "install the same release on the caller and on every worker"
            )
        spec, learners = pickle.loads(payload)
        agents = {
            seat: copy.deepcopy(learner) if isinstance(learner, Agent) else learner()
            for seat, learner in learners.items()
        }
        results = simulate(spec, agents=agents, threads=1)
        _check_no_fallbacks(results)
    except (Exception, SystemExit) as error:
        return format_error(error)
    rows = results.metrics
    return encode_results(
        seed=results.summary["seed"],
        replicas=results.summary["replicas"],
        round=rows["round"].to_numpy(int),
        metric=np.array(rows["metric"].tolist(), str),
        player=rows["player"].to_numpy(int, na_value=-1),
        statistics=rows[list(STATISTICS)].to_numpy(float),
    )


def _check_no_fallbacks(results: Results) -> None:
    """A study keeps only metrics, in which a fallback would look like the agent's own choice."""
    for seat, player in enumerate(results.summary["players"]):
        if count := player["incidents"].get("fallback"):
            raise HannanError(
                f"{count} of the actions of seat {seat} were fallbacks, and a study keeps no "
                "incidents; raise the agent's `max_attempts`, or play this match with `hannan.run`"
            )


@cache
def _read_worker_release() -> str:
    """Cached, because a worker also keeps the library that it first loaded."""
    return read_engine_release()


def format_error(error: BaseException) -> str:
    """Returns the message, and the traceback of the user's own code."""
    message = str(error) if isinstance(error, HannanError) else f"{type(error).__name__}: {error}"
    package_directory = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [
        frame for frame in frames if not Path(frame.filename).is_relative_to(package_directory)
    ]
    return "".join([message, "\n", *traceback.format_list(user_frames)]).strip()


def _extract_learners(spec: Mapping[str, Any]) -> tuple[dict[str, Any], dict[int, Any]]:
    """Returns the spec without its Python learners, and those learners by seat."""
    if not isinstance(spec.get("players"), list | tuple):
        return dict(spec), {}
    entries, learners_by_entry = [], {}
    for index, entry in enumerate(spec["players"]):
        if not isinstance(entry, Mapping):
            raise HannanError(f'players: expected {{"learner": ...}}, got {entry!r}')
        if isinstance(learner := entry.get("learner"), Agent) or callable(learner):
            learners_by_entry[index] = learner
            entry = {field: value for field, value in entry.items() if field != "learner"}
        entries.append(entry)
    plain_spec = {**spec, "players": entries}
    seats = list_entry_seats(plain_spec) if learners_by_entry else []
    return plain_spec, {seat: x for index, x in learners_by_entry.items() for seat in seats[index]}
