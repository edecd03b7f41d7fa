"""Times forty language-model seats against a local endpoint that replies after 0.2 s.

Run it with `python -m bench.language_models`, with the package and its extra `llm` installed.
"""

import asyncio
import json
import multiprocessing
import re
import socket
import statistics
import time
from itertools import pairwise

import hannan
from hannan.llm import LanguageModelAgent

SEAT_COUNT = 40
ROUND_COUNT = 30
REPLY_SECONDS = 0.2

_BODY = json.dumps(
    {
        "choices": [{"message": {"content": '{"action": 1}'}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 5},
    }
).encode()
_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (
    len(_BODY),
    _BODY,
)


async def _answer_requests(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while True:
        length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        await reader.readexactly(int(length[1]) if length else 0)
        await asyncio.sleep(REPLY_SECONDS)
        writer.write(_RESPONSE)


def _serve_endpoint(listener: socket.socket) -> None:
    async def serve() -> None:
        await (await asyncio.start_server(_answer_requests, sock=listener)).serve_forever()

    asyncio.run(serve())


class _TimedAgent(LanguageModelAgent):
    def start(self, seat: hannan.Seat) -> None:
        super().start(seat)
        self.feedback_times = [time.perf_counter()]

    def observe(self, feedback: hannan.Feedback) -> None:
        super().observe(feedback)
        self.feedback_times.append(time.perf_counter())


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    base_url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    endpoint = multiprocessing.Process(target=_serve_endpoint, args=[listener], daemon=True)
    endpoint.start()
    market = {"intercept": 100, "slope": 1, "costs": [1] * SEAT_COUNT}
    spec = {
        "game": {"cournot": market | {"capacities": [5] * SEAT_COUNT}},
        "feedback": {"kind": "bandit", "reveal_game": True},
        "rounds": ROUND_COUNT,
    }
    print("| Way to play | Median seconds per round | Mean seconds per round |\n|---|---|---|")
    for play in (hannan.simulate, hannan.run):
        agents = [_TimedAgent("mock", base_url=base_url, api_key="none") for _ in range(SEAT_COUNT)]
        transcripts = play(spec, agents).transcripts
        assert len(transcripts) == SEAT_COUNT * ROUND_COUNT
        assert not transcripts["fallback"].any()
        seconds = [end - start for start, end in pairwise(agents[-1].feedback_times)]
        median, mean = statistics.median(seconds), statistics.mean(seconds)
        print(f"| `hannan.{play.__name__}` | {median:.3f} | {mean:.3f} |")


if __name__ == "__main__":
    main()
