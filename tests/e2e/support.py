"""Shared end-to-end test helpers: process control, results directories and a raw gRPC client."""

import contextlib
import csv
import itertools
import json
import os
import queue
import re
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import grpc
import numpy as np
import psutil
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("HANNAN_BINARY", ROOT / "build/bin/hannan")).resolve()
SANITIZED = bool(os.environ.get("HANNAN_SANITIZED"))
SOAK = bool(os.environ.get("HANNAN_SOAK"))  # Full-size loads: see scripts/soak.
TIMEOUT_SECONDS = 280 if SANITIZED or SOAK else 60  # Seconds before a wait counts as a hang.
# For a match that the test stops early. The disk must have room for a journal of this many rounds.
LONG_MATCH_ROUNDS = 20_000_000


def wait_until(condition, description):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {description}"
        time.sleep(0.005)
    return value


def is_running(process):
    """Returns whether a psutil process is running and is not a zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def skip_memory_bound_if_sanitized():
    """Call it just before a test's final assertion, the one on memory use."""
    if SANITIZED:
        pytest.skip("all passed but the memory bound, which a sanitizer's own memory would hide")


class Results:
    """A results directory. Each method reads the files again."""

    def __init__(self, path):
        self.path = path

    def read_summary(self):
        return json.loads((self.path / "summary.json").read_text())

    def read_rows(self, name):
        with (self.path / name).open(newline="") as file:
            return list(csv.DictReader(file))

    def read_final(self):
        """Returns final.csv as {(metric, player or None): the value in each replica}."""
        series = {}
        for row in self.read_rows("final.csv"):
            player = int(row["player"]) if row["player"] else None
            series.setdefault((row["metric"], player), []).append(float(row["value"]))
        return series

    def read_bytes(self, name="final.csv"):
        return (self.path / name).read_bytes()

    def load_array(self, name):
        """Reads a NumPy file. `name` has no extension, as in "players/payoff"."""
        return np.load(self.path / f"{name}.npy")

    def take_snapshot(self):
        """Returns {path: (content, modification time)}, to check that no file changes."""
        files = [path for path in self.path.rglob("*") if path.is_file()]
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    def read_incidents(self, seat):
        return self.read_summary()["players"][seat].get("incidents", {})

    def wait_for_round(self, round_number):
        def is_reached():
            started = (self.path / "metrics.csv").exists()
            return started and any(
                int(r["round"]) >= round_number for r in self.read_rows("metrics.csv")
            )

        wait_until(is_reached, f"round {round_number}")


class Process:
    """A `hannan` process in its own process group, with stdout and stderr redirected to files."""

    def __init__(self, arguments, directory, log_path, env=None, stderr=None, prefix=()):
        self._stdout_path, self._stderr_path = (
            log_path.with_suffix(".stdout"),
            log_path.with_suffix(".stderr"),
        )
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HANNAN_")}
        with self._stdout_path.open("w") as out, self._stderr_path.open("w") as err:
            self.popen = psutil.Popen(
                [*prefix, BINARY, *map(str, arguments)],
                cwd=directory,
                env=inherited | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err if stderr is None else stderr,
                start_new_session=True,
            )
        self.results = None

    @property
    def stdout(self):
        return self._stdout_path.read_text()

    @property
    def stderr(self):
        return self._stderr_path.read_text()

    @property
    def address(self):
        """The server's loopback address. Waits until the server listens."""

        def find_address():
            assert self.popen.poll() is None, self.stderr
            return re.search(r"Listening on (\S+)\n", self.stdout)

        return wait_until(find_address, "the server to listen")[1].replace("0.0.0.0", "127.0.0.1")

    @property
    def token_directory(self):
        """The directory in which a server keeps its tokens."""
        return Path(f"{self.results.path}.tokens")

    def read_events(self, name=None):
        """Returns the complete JSON log entries on stderr, or only those of the event `name`."""
        entries = [json.loads(line) for line in re.findall(r"^\{.*\n", self.stderr, re.MULTILINE)]
        return [entry for entry in entries if name in (None, entry["event"])]

    def fetch_metrics(self, tls=None):
        """Returns the server's Prometheus metrics as {series: value}."""
        url = wait_until(lambda: re.search(r"http\S+/metrics", self.stdout), "the metrics' URL")[0]
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
        with urllib.request.build_opener(*handlers).open(url, timeout=TIMEOUT_SECONDS) as reply:
            lines = reply.read().decode().splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if line[0] != "#"}

    def get_resident_bytes(self):
        return self.popen.memory_info().rss

    def list_descendants(self):
        return self.popen.children(recursive=True)

    def send_signal(self, signal_number):
        """Sends the signal to the process group, as a terminal does."""
        os.killpg(self.popen.pid, signal_number)

    def expect_success(self, timeout=TIMEOUT_SECONDS):
        assert self.popen.wait(timeout) == 0, self.stderr
        return self

    def expect_failure(self, *phrases, status=1):
        """Waits for exit with `status`, and asserts that stderr contains every phrase."""
        assert self.popen.wait(TIMEOUT_SECONDS) == status, self.stderr
        for phrase in phrases:
            assert phrase in self.stderr
        return self

    def kill(self):
        if self.popen.poll() is None:
            for process in [*self.list_descendants(), self.popen]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            self.popen.wait()


class Hannan(contextlib.ExitStack):
    """Starts `hannan` processes in one directory, and kills those still running on exit."""

    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self._path_counter = itertools.count()

    def _make_path(self, stem):
        return self.directory / f"{stem}{next(self._path_counter)}"

    def write_file(self, name, text):
        path = self.directory / name
        path.write_text(text)
        return path

    def start(self, *arguments, **options):
        if SANITIZED and arguments[:1] == ("tournament",) and "--memory" not in arguments:
            arguments += ("--memory", 2**31 - 1)  # A sanitizer reserves terabytes.
        process = Process(arguments, self.directory, self._make_path("log"), **options)
        self.callback(process.kill)
        return process

    def start_match(self, command, spec, *arguments, out=None, **options):
        """Starts a match from a spec, given as a path or a dict. See the process's `results`."""
        if isinstance(spec, dict):
            spec = self.write_file(
                self._make_path("spec").name + ".yaml", json.dumps(spec, indent=1)
            )
        out = out or self._make_path("out")
        process = self.start(command, spec, "--out", out, *arguments, **options)
        process.results = Results(out)
        return process

    def play_match(self, command, spec, *arguments, **options):
        """Plays a match to its end, and returns its results."""
        return self.start_match(command, spec, *arguments, **options).expect_success().results

    def serve(self, spec, *arguments, listen="127.0.0.1:0", **options):
        return self.start_match("serve", spec, "--listen", listen, *arguments, **options)

    def serve_many(self, *arguments, listen="127.0.0.1:0", out=None, **options):
        """Starts a server that waits for `create`. Its `results` has a subdirectory per match."""
        out = out or self._make_path("matches")
        process = self.start("serve", "--listen", listen, "--out", out, *arguments, **options)
        process.results = Results(out)
        return process

    def start_operator_command(self, server, *arguments):
        """Starts an operator command, such as `create` or `watch`, against `server`."""
        token = server.token_directory / "operator"
        return self.start(*arguments, "--server", server.address, "--token-file", token)

    def start_agent(self, server, *arguments, **options):
        return self.start("agent", "--server", server.address, *arguments, **options)


class Protocol:
    """The protos, compiled into a private pool so that they cannot clash with an SDK's stubs."""

    def __init__(self, directory):
        descriptor_path = directory / "play.binpb"
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
        output = ["--include_imports", f"--descriptor_set_out={descriptor_path}"]
        files = [f"hannan/v1/{name}.proto" for name in ("play", "control", "journal")]
        subprocess.run([*protoc, *output, *files], check=True)
        self._pool = descriptor_pool.DescriptorPool()
        for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_path.read_bytes()).file:
            self._pool.Add(file)

    def get_message_class(self, name):
        return message_factory.GetMessageClass(
            self._pool.FindMessageTypeByName(f"hannan.v1.{name}")
        )

    def connect(self, address):
        return Stream(
            address, self.get_message_class("AgentMessage"), self.get_message_class("ServerMessage")
        )


def open_channel(address):
    """Returns a gRPC channel that shares its TCP connection with no other channel."""
    options = {
        "grpc.enable_http_proxy": 0,
        "grpc.max_receive_message_length": 64 << 20,
        "grpc.use_local_subchannel_pool": 1,
    }
    return grpc.insecure_channel(address, list(options.items()))


def expect_rpc_error(call, *arguments, **fields):
    """Asserts that `call` raises grpc.RpcError, and returns the error."""
    with pytest.raises(grpc.RpcError) as error:
        call(*arguments, **fields)
    return error.value


class Operator:
    """The Control service of a server, called directly."""

    def __init__(self, protocol, server):
        self._protocol, self._directory = protocol, server.results.path
        self.channel = open_channel(server.address)
        self.token = (server.token_directory / "operator").read_text().strip()

    def call(self, method, **fields):
        """Returns the last reply."""
        request, reply = {
            "Create": ("CreateRequest", "CreateReply"),
            "List": ("ListRequest", "MatchList"),
            "Download": ("MatchName", "FileChunk"),
        }.get(method, ("MatchName", "MatchStatus"))
        stub = self.channel.unary_stream(f"/hannan.v1.Control/{method}")
        metadata = [("authorization", f"Bearer {self.token}")] if self.token else []
        message = self._protocol.get_message_class(request)(**fields).SerializeToString()
        *_, last = stub(message, metadata=metadata, timeout=TIMEOUT_SECONDS)
        return self._protocol.get_message_class(reply).FromString(last)

    def create(self, spec, name=""):
        return self.call("Create", name=name, spec_yaml=json.dumps(spec))

    def get_status(self, name):
        return next(match for match in self.call("List").matches if match.name == name)

    def wait_for_results(self, name, state="complete"):
        """Waits for the match to end in `state`, and returns its results."""
        status = self.call("Watch", name=name)
        assert status.state == state, status
        return Results(self._directory / name)


class Stream:
    """A raw Play stream. An error status is raised as grpc.RpcError."""

    def __init__(self, address, request, reply):
        self._request = request
        self._send_queue = queue.SimpleQueue()
        self._channel = open_channel(address)
        play = self._channel.stream_stream("/hannan.v1.Referee/Play", None, reply.FromString)
        self._call = play(iter(self._send_queue.get, None), timeout=TIMEOUT_SECONDS)

    def send(self, **message):
        self.send_bytes(self._request(**message).SerializeToString())

    def send_bytes(self, data):
        self._send_queue.put(data)

    def read_remaining(self):
        """Reads to the end of the stream. Returns the messages and the status code."""
        messages = []
        with contextlib.suppress(grpc.RpcError):
            messages.extend(self._call)
        return messages, self._call.code()

    def is_done(self):
        return self._call.done()

    def receive(self, kind):
        message = next(self._call)
        assert message.WhichOneof("kind") == kind, message
        return getattr(message, kind)

    def receive_transcript(self):
        message = next(self._call)
        assert message.WhichOneof("kind") is None, message
        return message.transcript

    def join(self, **fields):
        self.send(join=fields)
        return self.receive("seat")

    def send_action(self, round_number, **fields):
        self.send(action={"round": round_number, **fields})

    def receive_end(self):
        """Reads End, which must be the last message and be followed by the status OK."""
        end = self.receive("end")
        assert list(self._call) == []
        assert self._call.code() == grpc.StatusCode.OK
        return end

    def close(self):
        self._send_queue.put(None)
        self._channel.close()
