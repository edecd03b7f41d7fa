"""Several of a tournament's matches at once: a client and a thread for each."""

import logging
import time
from collections.abc import Sequence
from threading import Thread

from hannan._protocol.client import Client, LaneClosed

MAX_LANES = 16  # As in play.proto.

_log = logging.getLogger("hannan")


def play_concurrently(clients: Sequence[Client]) -> None:
    """If one fails, the others play the remaining matches, and then its error is raised."""
    errors: list[BaseException] = []

    def run_client(client: Client) -> None:
        try:
            client.play()
        except LaneClosed:
            return
        except BaseException as error:
            _log.warning("One of %d agents has stopped: %r", len(clients), error)
            errors.append(error)
        for other in clients:
            other.other_lane_ended = True

    threads = [Thread(target=run_client, args=[client], daemon=True) for client in clients]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except KeyboardInterrupt:
        for client in clients:
            client.interrupt()
        deadline = time.monotonic() + 1  # An agent's code may be blocked.
        for thread in filter(Thread.is_alive, threads):
            thread.join(deadline - time.monotonic())
        raise
    if errors:
        raise errors[0]
