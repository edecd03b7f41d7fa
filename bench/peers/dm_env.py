"""dm_env_rpc with NumPy: a server process and two client processes in lock-step.

One step carries a round of every replica, in arrays indexed [action][replica].
"""

import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import grpc
import numpy as np
from dm_env_rpc.v1 import connection, dm_env_rpc_pb2_grpc, tensor_utils
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from numpy.typing import NDArray

from bench.contender import Outcome
from bench.numpy_hedge import Hedge
from bench.processes import ProcessGroup
from bench.workload import SEED, Workload

_ACTION_UID = 1
_FEEDBACK_UID = 1


@dataclass(frozen=True)
class DmEnvRpc:
    raw_bytes: bool
    """Sends arrays as uint8 tensors, which the library copies whole. Its typed
    tensors, the documented way, are converted one element at a time."""

    unix_socket: bool = False

    @property
    def name(self) -> str:
        packing = "raw bytes" if self.raw_bytes else "typed tensors"
        return f"dm_env_rpc, {packing}, {'Unix socket' if self.unix_socket else 'TCP'}"

    def play(self, workload: Workload, rounds: int, replicas: int) -> Outcome:
        match = _Match(workload, rounds, replicas, self.raw_bytes)
        with ProcessGroup(self.name, __name__) as processes:
            processes.start(_serve, match, self.unix_socket, processes.reporter)
            address = processes.receive_report()
            for player in range(2):
                processes.start(_learn, match, address, player)
            outcome: Outcome = processes.receive_report()
            return outcome


@dataclass(frozen=True)
class _Match:
    workload: Workload
    rounds: int
    replicas: int
    raw_bytes: bool

    def create_rng(self, *stream: int) -> np.random.Generator:
        return np.random.Generator(np.random.SFC64([SEED, *stream]))

    def pack(self, tensor: pb.Tensor, array: NDArray[Any]) -> None:
        """Packs in place, which saves the copy that pack_tensor would need."""
        wire = array.view(np.uint8) if self.raw_bytes else array
        tensor.shape.extend(wire.shape)
        tensor_utils.get_packer(wire.dtype).pack(tensor, wire)

    def unpack(self, tensor: pb.Tensor, dtype: type[np.generic]) -> NDArray[Any]:
        wire: NDArray[Any] = tensor_utils.unpack_tensor(tensor)
        return wire.view(dtype)


class _Referee:
    """The Environment service. Each player's stream has a thread of its own."""

    def __init__(self, match: _Match, reporter: Connection) -> None:
        self._match = match
        self._reporter = reporter
        self._barrier = threading.Barrier(2)
        # Indexed by the round's parity first: a thread may be one round ahead.
        self._played = np.zeros((2, 2, match.replicas), np.intp)
        self._regret = np.zeros((2, match.replicas))

    def Process(
        self, requests: Iterator[pb.EnvironmentRequest], context: object
    ) -> Iterator[pb.EnvironmentResponse]:
        match = self._match
        join = next(requests).join_world
        player = int(tensor_utils.unpack_tensor(join.settings["player"]))
        payoffs = match.workload.get_payoffs_by_player()[player]
        rng, sigma = match.create_rng(1, player), match.workload.sigma
        feedback = np.empty((match.workload.actions, match.replicas))
        totals = np.zeros_like(feedback)
        realized = np.zeros(match.replicas)
        self._barrier.wait()
        yield pb.EnvironmentResponse(join_world=pb.JoinWorldResponse())

        start = time.perf_counter()
        for index in range(match.rounds):
            played = self._played[index % 2]
            action = next(requests).step.actions[_ACTION_UID]
            played[player] = match.unpack(action, np.int32)
            rng.standard_normal(out=feedback)
            feedback *= sigma
            self._barrier.wait()
            vector = payoffs.take(played[1 - player], axis=1)
            feedback += vector
            totals += vector
            realized += payoffs[played[player], played[1 - player]]
            response = pb.EnvironmentResponse()
            response.step.state = pb.EnvironmentStateType.RUNNING
            match.pack(response.step.observations[_FEEDBACK_UID], feedback)
            yield response

        self._regret[player] = totals.max(axis=0) - realized
        if self._barrier.wait() == 0:
            self._reporter.send(Outcome(time.perf_counter() - start, self._regret))


def _serve(match: _Match, unix_socket: bool, reporter: Connection) -> None:
    """Reports the address, and later the outcome."""
    server = grpc.server(ThreadPoolExecutor(2))
    referee = _Referee(match, reporter)
    dm_env_rpc_pb2_grpc.add_EnvironmentServicer_to_server(referee, server)
    if unix_socket:
        address = f"unix-abstract:hannan-bench-{os.getpid()}"
        server.add_insecure_port(address)
    else:
        address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    reporter.send(address)
    server.wait_for_termination()


def _learn(match: _Match, address: str, player: int) -> None:
    """Plays Hedge in one seat."""
    power = match.workload.learner["step"]["power"]
    hedge = Hedge(match.workload.actions, match.replicas, power, match.create_rng(2, player))
    options = [("grpc.enable_http_proxy", 0)]
    world = connection.Connection(grpc.insecure_channel(address, options))
    settings = {"player": tensor_utils.pack_tensor(player)}
    world.send(pb.JoinWorldRequest(settings=settings))
    for round in range(1, match.rounds + 1):
        request = pb.StepRequest(requested_observations=[_FEEDBACK_UID])
        match.pack(request.actions[_ACTION_UID], hedge.draw())
        feedback = world.send(request).observations[_FEEDBACK_UID]
        hedge.learn(round, match.unpack(feedback, np.float64))
    threading.Event().wait()  # Disconnecting would cancel the server's final regret computation.
