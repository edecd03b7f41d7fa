"""A round robin over a slow network: one match at a time for each entrant, and several at once."""

import asyncio
import csv
import json
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import cast

from bench import program
from bench.contender import BenchError
from bench.options import Options
from bench.table import format_number, format_table

_ENTRANTS, _CONCURRENCY = 12, 11
_MATCHES = _ENTRANTS * (_ENTRANTS - 1)
_ROUND_TRIP_SECONDS = 0.02
_ROUNDS_PER_SECOND = 128  # Multiplied by --seconds.


class _ProxyEndpoint(asyncio.Protocol):
    """One end of a relayed connection. What it reads reaches `peer` half a round trip later."""

    peer: _ProxyEndpoint

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport | None = None
        self._pending = b""  # Data received before this endpoint was connected.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(self._pending)

    def data_received(self, data: bytes) -> None:
        self._loop.call_later(_ROUND_TRIP_SECONDS / 2, self.peer.write, data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._loop.call_later(_ROUND_TRIP_SECONDS / 2, self.peer.close)

    def write(self, data: bytes) -> None:
        if self._transport is None:
            self._pending += data
        elif not self._transport.is_closing():
            self._transport.write(data)

    def close(self) -> None:
        if self._transport is not None:
            self._transport.close()


@contextmanager
def _start_delay_proxy(port: int) -> Iterator[str]:
    """Yields the address of a proxy that adds latency to `port` on loopback."""
    loop = asyncio.new_event_loop()
    connect_tasks: set[asyncio.Task[None]] = set()  # The loop does not keep its tasks alive.

    async def connect(server_end: _ProxyEndpoint) -> None:
        with suppress(OSError):
            await loop.create_connection(lambda: server_end, "127.0.0.1", port)
            return
        server_end.peer.close()

    def accept() -> _ProxyEndpoint:
        client_end, server_end = _ProxyEndpoint(), _ProxyEndpoint()
        client_end.peer, server_end.peer = server_end, client_end
        connect_tasks.add(loop.create_task(connect(server_end)))
        return client_end

    listener = loop.run_until_complete(loop.create_server(accept, "127.0.0.1", 0, backlog=512))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        listener.close()
        loop.close()


def _play(rounds: int, concurrency: int) -> tuple[float, str]:
    """Returns the seconds from starting the entrants to the last one's exit, and the standings."""
    game = {"game": {"random": {"actions": [10, 10]}}, "rounds": rounds}
    tournament = {"roster": "roster.csv", "games": [game], "seed": 1}
    with program.create_match_paths(tournament) as (path, out), ExitStack() as stack:
        names = "".join(f"Team {n}\n" for n in range(_ENTRANTS))
        path.with_name("roster.csv").write_text(f"name\n{names}")
        listen_options = ("--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
        server = program.start_process(
            stack, program.BINARY, "tournament", path, "--out", out, *listen_options
        )
        assert server.stdout is not None
        port = 0
        for line in server.stdout:
            if line.startswith("Listening on"):
                port = int(line.rsplit(":", 1)[1])
            if "will play" in line:
                break
        else:
            raise BenchError(f"the tournament did not start:\n{server.communicate()[1]}")
        address = stack.enter_context(_start_delay_proxy(port))
        token_lines = Path(f"{out}.tokens", "entrants.csv").read_text().splitlines()
        agent = ("agent", "--quiet", f"--server={address}", f"--matches-at-once={concurrency}")
        start, entrants = time.perf_counter(), []
        for row in csv.DictReader(token_lines):
            token = path.with_name(row["name"])
            token.write_text(row["token"])
            entrants.append(
                program.start_process(stack, program.BINARY, *agent, "--token-file", token)
            )
        for entrant in entrants:
            program.wait_for_output(entrant)
        seconds = time.perf_counter() - start
        program.wait_for_output(server)
        ledger = map(json.loads, (out / "ledger.jsonl").read_text().splitlines())
        if sum("rows" in entry and not any(entry["faults"]) for entry in ledger) != _MATCHES:
            raise BenchError("not every match was played without a fault")
        return seconds, (out / "leaderboard.csv").read_text()


def generate_report(options: Options) -> Iterator[str]:
    rounds = max(1, round(_ROUNDS_PER_SECOND * options.seconds))
    (slow, standings), (fast, fast_standings) = _play(rounds, 1), _play(rounds, _CONCURRENCY)
    if fast_standings != standings:
        raise BenchError("playing several matches at once changed the standings")
    entrant_rounds = 2 * (_ENTRANTS - 1) * rounds
    yield (
        f"{_MATCHES} matches of {rounds:,} rounds, timed once each way, with the same standings. "
        "The rounds a second are one entrant's, and include joining each match."
    )
    row = [
        f"{_ENTRANTS} entrants, each a round trip of {1000 * _ROUND_TRIP_SECONDS:g} ms away",
        *(
            f"{format_number(seconds)} s, {format_number(entrant_rounds / seconds)} rounds/s"
            for seconds in (slow, fast)
        ),
        f"{slow / fast:.1f}x",
    ]
    yield format_table(["Case", "One at a time", f"{_CONCURRENCY} at once", "Ratio"], [row])
