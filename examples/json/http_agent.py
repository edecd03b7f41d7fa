"""Follow the leader over HTTP, with only Python's standard library.

HANNAN_URL=http://127.0.0.1:8080 HANNAN_TOKEN=... python3 http_agent.py
"""

import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

Message = dict[str, Any]
RETRY_SECONDS = 30

URL = os.environ["HANNAN_URL"].rstrip("/") + "/api/v1/play?name=http-follow-the-leader"
HEADERS = {
    "Authorization": f"Bearer {os.environ['HANNAN_TOKEN']}",
    "Content-Type": "application/json",
}
IS_LOOPBACK = urllib.parse.urlsplit(URL).hostname in ("127.0.0.1", "::1", "localhost")
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({} if IS_LOOPBACK else None))


def post_request(body: Message) -> list[Message]:
    """Repeats the request, which is always safe, while the server is unreachable."""
    deadline = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            request = urllib.request.Request(URL, json.dumps(body).encode(), HEADERS)
            with OPENER.open(request, timeout=RETRY_SECONDS) as response:
                messages: list[Message] = json.load(response)
                return messages
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code < 500:
                sys.exit(f"refused by the server: {error.read().decode().strip()}")
            if time.monotonic() > deadline:
                sys.exit(f"lost the server at {URL}: {error}")
            time.sleep(0.1)


def main() -> None:
    totals: list[list[float]] = []  # Each action's payoff so far, by replica.
    body: Message = {"observed": 0}  # Asks for every round, in case this process was restarted.
    while True:
        messages, body = post_request(body), {}
        for message in messages:
            if message["type"] == "start":
                count = message["actions"].get("finite", {}).get("count", 0)
                is_supported = count > 0 and message["feedback"] == "vector"
                totals = [[0.0] * count for _ in range(message["replicas"] * is_supported)]
            elif message["type"] == "act" and totals:
                leaders = [row.index(max(row)) for row in totals]
                body = {"round": message["round"], "action": leaders}
            elif message["type"] == "act":
                body = {"unsupported": "this agent needs finite actions and vector feedback"}
            elif message["type"] == "feedback" and totals:
                for row, payoffs in zip(totals, message["values"], strict=True):
                    row[:] = map(sum, zip(row, payoffs, strict=True))
            elif message["type"] == "end" and not message["more"]:
                sys.exit(0 if message["outcome"] == "complete" else message["reason"])


if __name__ == "__main__":
    main()
