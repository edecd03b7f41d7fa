"""A mock of an OpenAI-compatible endpoint, on a free loopback port."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT_TOKENS, REPLY_TOKENS = 70, 30


@dataclass
class RawResponse:
    status: int
    body: str = '{"error": {"message": "refused"}}'
    headers: dict = field(default_factory=dict)


def make_completion(reply, finish_reason="stop", has_usage=True):
    message = {"role": "assistant", "content": reply}
    body = {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}
    if has_usage:
        body["usage"] = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": REPLY_TOKENS}
    return RawResponse(200, json.dumps(body))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.send_raw(RawResponse(200, json.dumps({"data": self.server.models})))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"authorization": self.headers["Authorization"]})
        response = self.server.answer(body["messages"][0]["content"])
        if response is None:
            self.close_connection = True
        else:
            self.send_raw(make_completion(response) if isinstance(response, str) else response)

    def send_raw(self, response):
        data = response.body.encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with contextlib.suppress(ConnectionError):  # The client has timed out or was killed.
            super().handle()

    def log_message(self, *arguments):
        pass


class ModelServer(ThreadingHTTPServer):
    """`answer(prompt)` returns a reply, a RawResponse, or None to drop the connection."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda prompt: '{"action": 0}'
        self.models = [{"id": "mock"}]
        self.requests = []
        self._closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def script(self, *responses):
        """Answers with each of `responses` in turn. A function is called for its response."""
        remaining = iter(responses)
        self.answer = lambda prompt: step() if callable(step := next(remaining)) else step

    def hang(self):
        """Blocks a request until the server closes."""
        self._closed.wait()

    def server_close(self):
        self._closed.set()
        self.shutdown()
        super().server_close()
