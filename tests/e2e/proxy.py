"""A TCP proxy on loopback that can drop its connections."""

import contextlib
import socket
import threading


def shut_down_socket(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class Proxy:
    """Keeps one address across server restarts. Set `target` to the server's current address."""

    def __init__(self, target=None):
        self.target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._socket_pairs = []
        self._muted = set()
        self._accept_thread = threading.Thread(target=self._accept, daemon=True)
        self._accept_thread.start()

    def _accept(self):
        with contextlib.suppress(OSError):  # Raised when the proxy closes.
            while True:
                self._forward(self._listener.accept()[0], self.target)

    def _forward(self, client_socket, target):
        server_socket = socket.socket()
        self._socket_pairs.append((client_socket, server_socket))
        if not target or server_socket.connect_ex(("127.0.0.1", int(target.split(":")[1]))) != 0:
            shut_down_socket(client_socket)
            return
        for source, sink in (client_socket, server_socket), (server_socket, client_socket):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._copy_bytes, args=(source, sink), daemon=True).start()

    def _copy_bytes(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        if not {source, sink} & self._muted:
            shut_down_socket(source)
            shut_down_socket(sink)

    def disconnect_all(self, notify_server=True):
        """Closes every connection. With `notify_server` false, the server's side stays open."""
        for client_socket, server_socket in list(self._socket_pairs):
            if not notify_server:
                self._muted.add(server_socket)
            shut_down_socket(client_socket)

    def close(self):
        shut_down_socket(self._listener)
        self._accept_thread.join()
        for connection in [self._listener, *(end for pair in self._socket_pairs for end in pair)]:
            shut_down_socket(connection)
            connection.close()
