"""Measures the latency of many people's polls over TLS: python -m bench.http_polls.

Each client is a person whose move is due, and polls once a second as the page does. It pauses in
each TLS handshake, as a slow network would, and reuses its connection if the server allows that.
"""

import argparse
import http.client
import json
import re
import secrets
import select
import socket
import ssl
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from bench.contender import BenchError
from bench.machine import describe_hardware
from bench.program import BINARY, create_match_paths, run_command, start_process
from bench.table import format_table

POLL_SECONDS = 1
SPEC = {
    "game": "rock_paper_scissors",
    "players": [{"human": True}, {"learner": "hedge", "hosted": True}],
    "rounds": 30,
}


class SlowHandshakeConnection(http.client.HTTPConnection):
    def __init__(self, port: int, context: ssl.SSLContext, handshake_seconds: float) -> None:
        super().__init__("127.0.0.1", port, timeout=60)
        self._tls_context, self._handshake_seconds = context, handshake_seconds

    def connect(self) -> None:
        plain_socket = socket.create_connection((self.host, self.port), self.timeout)
        plain_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        time.sleep(self._handshake_seconds)
        self.sock = self._tls_context.wrap_socket(plain_socket, server_hostname=self.host)

    def post(self, path: str, headers: dict[str, str], body: str = "") -> str:
        if self.sock and select.select([self.sock], [], [], 0)[0]:  # The server has closed it.
            self.close()
        self.request("POST", path, body.encode(), headers)
        response = self.getresponse()
        text = response.read().decode()
        if response.status != 200:
            raise BenchError(f"POST {path} returned {response.status}: {text}")
        return text


def _start_server(stack: ExitStack) -> tuple[int, str, Path]:
    """Returns the HTTP port, the class's token and the certificate."""
    path, out = stack.enter_context(create_match_paths(SPEC))
    certificate, key = path.with_name("certificate.pem"), path.with_name("key.pem")
    run_command(
        *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bench"),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key),
    )
    server = start_process(
        stack,
        *(BINARY, "serve", "--class", path, "--out", out, "--listen", "127.0.0.1:0"),
        *("--tls-cert", certificate, "--tls-key", key),
    )
    assert server.stdout is not None
    assert server.stderr is not None
    for line in server.stdout:
        if link := re.search(r":(\d+)/play#class=(\S+)", line):
            # The server would block if its log filled the pipe.
            log_reader = ThreadPoolExecutor(1)
            log_reader.submit(server.stderr.read)
            log_reader.shutdown(wait=False)
            return int(link[1]), link[2], certificate
    raise BenchError(f"hannan serve printed no link: {server.stderr.read()}")


def measure_latencies(
    client_count: int, poll_count: int, handshake_seconds: float
) -> list[list[float]]:
    """Returns the durations of each client's polls. The first opens a new connection."""
    with ExitStack() as stack:
        port, class_token, certificate = _start_server(stack)
        context = ssl.create_default_context(cafile=certificate)
        setup = SlowHandshakeConnection(port, context, 0)
        stack.callback(setup.close)
        clients = []
        for _ in range(client_count):
            token = setup.post("/api/pair", {"Authorization": f"Bearer {class_token}"})
            key = secrets.token_hex(16)
            clients.append({"Authorization": f"Bearer {token}", "Hannan-Browser-Key": key})
            setup.post("/api/v1/play", clients[-1], "{}")

        def poll_repeatedly(index: int) -> list[float]:
            connection = SlowHandshakeConnection(port, context, handshake_seconds)
            time.sleep(POLL_SECONDS * index / client_count)
            latencies = []
            for _ in range(poll_count):
                start = time.perf_counter()
                messages = json.loads(connection.post("/api/v1/play", clients[index], "{}"))
                latencies.append(time.perf_counter() - start)
                if messages[-1]["type"] != "act":
                    raise BenchError(f"expected `act`, got {messages[-1]}")
                time.sleep(POLL_SECONDS)
            connection.close()
            return latencies

        with ThreadPoolExecutor(client_count) as pool:
            return list(pool.map(poll_repeatedly, range(client_count)))


def _format_row(label: str, latencies: list[float]) -> list[str]:
    percentile = sorted(latencies)[len(latencies) * 95 // 100]
    figures = [statistics.median(latencies), percentile, max(latencies)]
    return [label, *(f"{seconds:.3f} s" for seconds in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--polls", type=int, default=10, help="by each client")
    parser.add_argument("--handshake-seconds", type=float, default=0.1)
    options = parser.parse_args()
    if options.clients < 1 or options.polls < 2 or options.handshake_seconds < 0:
        parser.error(
            "--clients must be positive, --polls at least 2, and the handshake's 0 or more"
        )
    latencies = measure_latencies(options.clients, options.polls, options.handshake_seconds)
    rows = [
        _format_row("First, with the handshake", [client[0] for client in latencies]),
        _format_row("Later", [x for client in latencies for x in client[1:]]),
    ]
    print(
        f"{describe_hardware()}. {options.clients} clients over TLS, "
        f"with handshakes of {options.handshake_seconds} s.\n"
    )
    print(format_table(["Poll", "Median", "95th percentile", "Slowest"], rows))


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as failure:
        sys.exit(str(failure))
