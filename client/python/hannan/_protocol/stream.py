"""One Play call, driven by the calling thread.

grpcio's public streaming call passes every message through two more Python threads, which costs
more than the rest of a round. So this file, and no other, uses the layer beneath it.
"""

from pathlib import Path
from typing import Any

import grpc
import grpc._cython.cygrpc as cygrpc

from hannan._protocol.proxy import find_http_proxy
from hannan.errors import HannanError

_METHOD = b"/hannan.v1.Referee/Play"
_OPTIONS = (
    (b"grpc.max_receive_message_length", 64 << 20),
    (b"grpc.enable_retries", 0),
    (b"grpc.enable_channelz", 0),
    (b"grpc.minimal_stack", 1),
    (b"grpc.use_local_subchannel_pool", 1),
    # As in common/transport.h, which gives the reasons.
    (b"grpc.keepalive_time_ms", 10_000),
    (b"grpc.keepalive_timeout_ms", 20_000),
    (b"grpc.http2.ping_timeout_ms", 20_000),
    (b"grpc.http2.max_pings_without_data", 0),
)
_STATUS_NAMES = {code.value[0]: code.name for code in grpc.StatusCode}


def _load_credentials(tls_ca: str) -> Any:
    if not tls_ca:
        return None
    try:
        roots = None if tls_ca == "system" else Path(tls_ca).read_bytes()
    except OSError as error:
        raise HannanError(f"cannot read the certificate {tls_ca}: {error.strerror}") from None
    credentials: Any = grpc.ssl_channel_credentials(roots)
    return credentials._credentials


class Stream:
    """After a failure `read` returns None, and `wait_for_status` returns the cause."""

    def __init__(self, server: str, tls_ca: str) -> None:
        self.proxy = find_http_proxy(server)
        proxy_option = (
            (b"grpc.http_proxy", self.proxy.url.encode())
            if self.proxy
            else (b"grpc.enable_http_proxy", 0)
        )
        options = (*_OPTIONS, proxy_option)
        self._channel = cygrpc.Channel(server.encode(), options, _load_credentials(tls_ca))
        batches = (
            ((cygrpc.SendInitialMetadataOperation((), 0),), "write"),
            ((cygrpc.ReceiveInitialMetadataOperation(0),), "headers"),
            ((cygrpc.ReceiveStatusOnClientOperation(0),), "status"),
        )
        self._call = self._channel.segregated_call(0, _METHOD, None, None, (), None, batches)
        self._pending = {tag for _, tag in batches}
        self._completed: dict[str, Any] = {}
        self._write_count = 0  # Successful writes, including that of the headers.
        self._started_write_count = 1

    def write(self, data: bytes) -> None:
        """Starts a write, and returns without waiting for it to complete."""
        self._wait_for("write")
        self._started_write_count += 1
        self._start_operation("write", cygrpc.SendMessageOperation(data, 0))

    def flush(self) -> bool:
        """Waits for the last write, and returns whether all writes have succeeded."""
        self._wait_for("write")
        return self._write_count == self._started_write_count

    def drain(self) -> None:
        """Ends the writes, and returns once the server has read them all and ended the call."""
        self._wait_for("write")
        self._start_operation("write", cygrpc.SendCloseFromClientOperation(0))
        while self.read() is not None:
            pass

    def read(self) -> bytes | None:
        if not self._start_operation("read", cygrpc.ReceiveMessageOperation(0)):
            return None
        self._wait_for("read")
        data: bytes | None = self._completed["read"].message()
        return data

    def wait_for_status(self) -> tuple[str, str]:
        """Returns the name of the status code, and the details."""
        self._wait_for("status")
        return _STATUS_NAMES[self._completed["status"].code()], self._completed["status"].details()

    def has_reached_server(self) -> bool:
        """Returns whether any message was written to an established connection."""
        self._wait_for("write")
        return self._write_count > 1

    def cancel(self) -> None:
        """Ends the call. Any thread may do this."""
        self._call.cancel(cygrpc.StatusCode.cancelled, "closed")

    def close(self) -> None:
        if self._pending:
            self.cancel()
        while self._pending:
            self._wait_for(next(iter(self._pending)))
        self._channel.close(cygrpc.StatusCode.cancelled, "closed")

    def _start_operation(self, tag: str, operation: Any) -> bool:
        if not (self._pending and self._call.operate((operation,), tag)):
            return False
        self._pending.add(tag)
        return True

    def _wait_for(self, tag: str) -> None:
        try:
            while tag in self._pending:
                event = self._call.next_event()
                self._pending.remove(event.tag)
                self._completed[event.tag] = event.batch_operations[0]
                self._write_count += event.tag == "write" and bool(event.success)
        except BaseException:
            self._pending.clear()  # After Ctrl-C, grpcio has destroyed the call.
            raise
