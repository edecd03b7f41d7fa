"""Whole matches from Python: in this process, or on a server that the `hannan` program starts."""

import os
from collections.abc import Mapping
from typing import Any

from hannan._agent_adapter import Agents, index_agents_by_seat
from hannan._engine.spec_serialization import Spec
from hannan._runners.grpc_runner import GrpcRunner
from hannan._runners.in_process_runner import InProcessRunner
from hannan.results import Results


def simulate(
    spec: Spec,
    agents: Agents = (),
    *,
    overrides: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> Results:
    """Plays a match in this process, with your agents in some of its seats.

    Args:
        spec: A spec file or a dict. A dict's `game` may also be a Mechanism, or payoffs of shape
            (players, actions of player 0, actions of player 1, ...).
        agents: By seat. The other seats play as the spec says.
        overrides: Fields to replace, as with --set: {"rounds": 100, "feedback.kind": "bandit"}.
        out: A new directory for the results. Default: they stay in memory.
        threads: For a match without agents or a Mechanism. Default: one for each core.

    Raises:
        HannanError: The spec was refused.
        BaseException: Whatever an agent or the mechanism raised, or KeyboardInterrupt. The
            exception has the `results` so far.
    """
    runner = InProcessRunner(spec, index_agents_by_seat(agents), overrides, out, threads)
    try:
        runner.start()
        if runner.playing:
            runner.step(runner.rounds)
    except BaseException as error:
        runner.abort(error)
        raise
    assert runner.results is not None
    return runner.results


def run(
    spec: Spec,
    agents: Agents = (),
    *,
    overrides: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Results:
    """As `simulate`, with the same results, but over gRPC, so the spec may have commands.

    Args:
        out: A new directory for the results, or an unfinished match's to resume it. Default: a
            temporary one, which is removed with the Results unless the match stopped early.

    Raises:
        MatchStopped: The match ended early. The exception has the `results` so far.
    """
    with GrpcRunner() as runner:
        runner.host(spec, index_agents_by_seat(agents), overrides, out)
        while runner.playing:
            runner.step()
    assert runner.results is not None
    return runner.results
