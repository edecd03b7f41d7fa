import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from e2e.support import BINARY


@pytest.fixture(autouse=True)
def _test_environment(monkeypatch, tmp_path):
    """Makes the package use the binary under test, in an empty working directory."""
    monkeypatch.setenv("HANNAN_BINARY", str(BINARY))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture
def protocol_server(request):
    """Starts a mock server that runs one script per stream, and then aborts the stream.

    A step is a message to send, "read" or "wait". An End message closes the stream normally.
    """
    pytest.importorskip("grpc_tools")
    protocol = request.getfixturevalue("protocol")
    AgentMessage, ServerMessage = map(protocol.get_message_class, ["AgentMessage", "ServerMessage"])
    server = grpc.server(ThreadPoolExecutor(1))

    def start_server(*scripts):
        scripts, received = iter(scripts), []

        def handle_stream(requests, context):
            received.append(next(requests))
            for step in next(scripts):
                if step == "read":
                    received.append(next(requests))
                elif step == "wait":
                    time.sleep(0.2)
                else:
                    yield ServerMessage(**step)
                    if "end" in step:
                        return
            context.abort(grpc.StatusCode.UNAVAILABLE, "gone")

        handler = grpc.stream_stream_rpc_method_handler(
            handle_stream, AgentMessage.FromString, ServerMessage.SerializeToString
        )
        service = grpc.method_handlers_generic_handler("hannan.v1.Referee", {"Play": handler})
        server.add_generic_rpc_handlers([service])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        return f"127.0.0.1:{port}", received

    yield start_server
    server.stop(None).wait()
