"""The engine in this process: the same matches as over gRPC, with results in memory."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import hannan as sdk
from e2e.support import BINARY, ROOT
from hannan.gymnasium import SeatEnv
from python.agents import KELLY_GAME, NOISY_SPEC, PAYOFFS, SMALL_SPEC, Hedge, ScriptedAgent

ROWS, COLUMNS = [0, 1, 2, 0], [0, 0, 1, 1]
DELAYED_FEEDBACK = {"delay": {"max": 4}, "loss": 0.3, "reveal_actions": True}
GAME = sdk.Mechanism(lambda a, b: PAYOFFS[:, a, b], [sdk.Finite(3), sdk.Finite(2)])


class FeedbackHashingAgent(ScriptedAgent):
    """Seeds its next action from every bit of its feedback, and overwrites `feedback.action`."""

    def __init__(self):
        super().__init__(None)

    def start(self, seat):
        super().start(seat)
        self.random = np.random.default_rng(seat.key)

    def act(self, round):
        size, replicas = self.seat.actions.size, self.seat.replicas
        self.probabilities = self.random.dirichlet(np.ones(size), replicas)
        return (
            self.probabilities.argmax(-1)
            if isinstance(self.seat.actions, sdk.Finite)
            else self.probabilities / 2
        )

    def observe(self, feedback):
        parts = feedback.values, feedback.action, feedback.source_rounds, *feedback.profile
        self.feedbacks.append([(np.shape(part), part.dtype, part.tobytes()) for part in parts])
        bits = np.frombuffer(b"".join(part.tobytes() for part in parts), np.uint32)
        self.random = np.random.default_rng([self.random.integers(2**32), *bits])
        if self.seat.replicas > 1:
            feedback.action[...] = 0

    def strategy(self):
        return self.probabilities


class ScalarAgent(FeedbackHashingAgent):
    def act(self, round):
        return super().act(round)[0]

    def strategy(self):
        return self.probabilities[0]


@pytest.mark.parametrize(
    ("fields", "make_agents"),
    [
        ({}, lambda: [Hedge()]),
        ({}, lambda: [FeedbackHashingAgent(), FeedbackHashingAgent()]),
        (
            {"feedback": NOISY_SPEC["feedback"] | DELAYED_FEEDBACK},
            lambda: [None, FeedbackHashingAgent()],
        ),
        (
            {"game": KELLY_GAME, "feedback": DELAYED_FEEDBACK | {"kind": "bandit"}},
            lambda: [FeedbackHashingAgent()],
        ),
        (
            {"game": KELLY_GAME, "feedback": {"reveal_actions": True}},
            lambda: [FeedbackHashingAgent()],
        ),
        ({"feedback": DELAYED_FEEDBACK}, lambda: [sdk.PerReplica(ScalarAgent)]),
        ({"game": GAME}, lambda: [FeedbackHashingAgent()]),
        ({"game": GAME}, list),
    ],
)
def test_a_match_is_the_same_as_over_grpc(fields, make_agents):
    local_agents, remote_agents = make_agents(), make_agents()
    simulated, networked = (
        sdk.simulate(NOISY_SPEC | fields, local_agents),
        sdk.run(NOISY_SPEC | fields, remote_agents),
    )
    pd.testing.assert_frame_equal(simulated.final, networked.final, check_exact=True)
    pd.testing.assert_frame_equal(simulated.metrics, networked.metrics, check_exact=True)
    assert [getattr(a, "feedbacks", None) for a in local_agents] == [
        getattr(a, "feedbacks", None) for a in remote_agents
    ]
    assert (simulated.path / "final.csv").read_bytes() == (
        networked.path / "final.csv"
    ).read_bytes()


def test_no_file_is_written_until_one_is_requested(tmp_path):
    results = sdk.simulate(SMALL_SPEC, [ScriptedAgent(ROWS)])
    assert (results.complete, len(results["regret"]), results.metrics.empty) == (True, 4, False)
    assert not list(tmp_path.iterdir())
    assert "<iframe" in results._repr_html_()


def test_arrays_outlive_their_round_and_their_match():
    row = ScriptedAgent(lambda round: np.full(4, round % 3))
    spec = SMALL_SPEC | {"feedback": {"reveal_actions": True}, "trace": ["action"]}
    trace = sdk.simulate(spec, [row, ScriptedAgent(COLUMNS)]).trace("action", 1)
    gc.collect()
    sdk.simulate(spec, [ScriptedAgent(ROWS), ScriptedAgent([1] * 4)])
    assert trace.tolist() == [COLUMNS] * 5
    for round, feedback in enumerate(row.feedbacks, 1):
        assert feedback.action.tolist() == feedback.profile[0].tolist() == [round % 3] * 4
        assert feedback.source_rounds.tolist() == [round] * 4


def test_traces_are_equal_in_memory_in_a_directory_and_in_a_pickle():
    spec = SMALL_SPEC | {"trace": ["action", "payoff"]}
    in_memory = sdk.simulate(spec, [ScriptedAgent(ROWS), ScriptedAgent(COLUMNS)])
    in_memory.save("saved")
    written = sdk.simulate(spec, [ScriptedAgent(ROWS), ScriptedAgent(COLUMNS)], out="out")
    for results in in_memory, sdk.load("saved"), written, pickle.loads(pickle.dumps(in_memory)):
        assert results.trace("action", 0).tolist() == [ROWS] * 5
        np.testing.assert_array_equal(results.trace("payoff", 1), [PAYOFFS[1, ROWS, COLUMNS]] * 5)
        assert results.final.equals(in_memory.final)
        for name, player, message in [
            ("strategy", 0, r"add `trace: \[strategy\]`"),
            ("actions", 0, "there are action, payoff, strategy"),
            ("action", 2, "from 0 to 1, got 2"),
        ]:
            with pytest.raises(sdk.HannanError, match=message):
                results.trace(name, player)


def test_a_trace_too_big_for_memory_is_refused():
    with pytest.raises(sdk.HannanError, match="trace"):
        sdk.simulate(SMALL_SPEC | {"rounds": 10**9, "replicas": 10**4, "trace": ["payoff"]})


def test_an_exception_carries_the_results_so_far():
    with pytest.raises(ZeroDivisionError) as raised:
        sdk.simulate(SMALL_SPEC, [ScriptedAgent(lambda t: [0 // (3 - t)] * 4)])
    summary = raised.value.results.summary
    assert (summary["status"], summary["rounds_played"]) == ("incomplete", 2)
    assert "ZeroDivisionError" in summary["reason"]


def test_run_resumes_a_directory_that_simulate_left():
    failing = ScriptedAgent(lambda t: [0 // (3 - t)] * 4)
    with pytest.raises(ZeroDivisionError) as raised:
        sdk.simulate(SMALL_SPEC, [failing], out="out")
    assert "hannan.load" in raised.value.__notes__[0]
    resumed = sdk.run(SMALL_SPEC, [ScriptedAgent([0] * 4)], out="out")
    assert resumed.final.equals(sdk.simulate(SMALL_SPEC, [ScriptedAgent([0] * 4)]).final)


def test_ctrl_c_stops_built_in_learners():
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt) as raised:
        sdk.simulate(NOISY_SPEC | {"rounds": 10**9, "replicas": 64})
    assert 0 < raised.value.results.summary["rounds_played"] < 10**9


def test_an_episode_is_the_match_of_its_seed_with_or_without_commands():
    expected = sdk.simulate(
        NOISY_SPEC, [ScriptedAgent([1])], overrides={"replicas": 1, "seed": 9}
    ).final
    for rival in {}, {"command": [str(BINARY), "agent", "--quiet"]}:
        with SeatEnv(NOISY_SPEC | {"players": [{}, rival]}) as env:
            env.reset(seed=9)
            while not env.step(1)[3]:
                pass
            env.reset()
            assert env.results.final.equals(expected)


def run_python(code, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "client/python")} | variables
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("engine_first", [True, False])
def test_the_library_coexists_with_other_users_of_protobuf_and_abseil(engine_first):
    pytest.importorskip("pyarrow")
    engine_code = f"""
import hannan
hannan.simulate({NOISY_SPEC})
"""
    import_code = """
import grpc, pyarrow.flight, pyarrow.parquet
from google.protobuf import struct_pb2
assert struct_pb2.Value(number_value=1).SerializeToString()
pyarrow.parquet.write_table(pyarrow.table({"x": [1]}), "x.parquet")
"""
    spec = NOISY_SPEC
    comparison_code = f"""
class Still(hannan.Agent):
    def act(self, round):
        return [0, 0, 0]
assert hannan.simulate({spec}, [Still()]).final.equals(hannan.run({spec}, [Still()]).final)
"""
    process = run_python(
        (engine_code + import_code if engine_first else import_code + engine_code) + comparison_code
    )
    assert process.returncode == 0, process.stderr


def test_simulate_needs_neither_grpc_nor_pandas_nor_scipy():
    code = f"import hannan, sys; hannan.simulate({NOISY_SPEC})\n"
    code += "print({'grpc', 'pandas', 'scipy'} & {*sys.modules})"
    assert run_python(code).stdout == "set()\n"


@pytest.mark.parametrize(
    ("setup", "variables", "message"),
    [
        ("", {"HANNAN_LIBRARY": "absent.so"}, "cannot load the engine"),
        ("", {"HANNAN_BINARY": "absent"}, "HANNAN_BINARY is absent"),
        (
            "sys.platform = 'darwin'; shutil.which = lambda _: None",
            {"HANNAN_BINARY": ""},
            "Docker, WSL or Colab",
        ),
    ],
)
def test_a_missing_engine_is_explained(setup, variables, message):
    code = f"import hannan, shutil, sys\n{setup}\nhannan.simulate({NOISY_SPEC})"
    assert message in run_python(code, **{"HANNAN_LIBRARY": ""} | variables).stderr


def test_revealed_actions_are_copied_once_per_round_for_all_seats():
    game = sdk.Mechanism(lambda *actions: actions, [sdk.Finite(4)] * 4, vectors=None)
    agents = [ScriptedAgent(lambda round, seat=seat: [(seat + round) % 4]) for seat in range(4)]
    players = [{"count": 3, "feedback": {"reveal_actions": True}}, {}]
    sdk.simulate({"game": game, "players": players, "rounds": 2}, agents)
    for agent in agents[:3]:
        assert agent.seat.revealed == (sdk.Finite(4),) * 4
        profiles = [feedback.profile for feedback in agent.feedbacks]
        assert np.ravel(profiles).tolist() == [1, 2, 3, 0, 2, 3, 0, 1]
        assert profiles[0] is agents[0].feedbacks[0].profile
        assert not profiles[0][0].flags.writeable
    assert (agents[3].seat.revealed, agents[3].feedbacks[0].profile) == ((), ())


@pytest.mark.parametrize("in_states", [False, True])
def test_an_array_may_override_the_payoffs_of_a_spec_file(tmp_path, in_states):
    """Read as pairs, the array would be the prisoner's dilemma."""
    game, path = "{normal_form: {payoffs: [[[0, 0], [0, 0]], [[0, 0], [0, 0]]]}}", "game"
    if in_states:
        game, path = f"{{states: {{games: [{game}], switch_every: 1}}}}", "game.states.games[0]"
    players = "[{learner: constant}, {learner: {constant: {action: 1}}}]"
    (tmp_path / "spec.yaml").write_text(f"{{game: {game}, players: {players}, rounds: 2}}")
    payoffs = np.array([[[3, 3], [0, 5]], [[5, 0], [1, 1]]])
    overrides = {f"{path}.normal_form.payoffs": payoffs}
    results = sdk.simulate(tmp_path / "spec.yaml", overrides=overrides)
    assert results["payoff"].iloc[0].tolist() == payoffs[:, 0, 1].tolist()
