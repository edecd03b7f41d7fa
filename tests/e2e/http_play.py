"""A client of the HTTP API."""

import json
import re
import urllib.error
import urllib.request
from urllib.parse import urlencode

from e2e.support import TIMEOUT_SECONDS, wait_until


def send_request(url, method="POST", body=None, headers=None):
    """Returns the response's status, text and headers."""
    request = urllib.request.Request(url, body, headers or {}, method=method)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = opener.open(request, timeout=TIMEOUT_SECONDS)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode(), response.headers


def wait_for_url(server):
    """Returns the URL that a server prints for agents."""

    def find_url():
        assert server.popen.poll() is None, server.stderr
        return re.search(r"HANNAN_URL=(\S+)\n", server.stdout)

    return wait_until(find_url, "the server's URL")[1]


class PlayClient:
    def __init__(self, url, token, headers=None, **query):
        self.url, self.token, self.query = url, token, query
        self.headers = {"Authorization": f"Bearer {token}"} | (headers or {})

    def post(self, body, **query):
        """Sends a dict as JSON, or bytes unchanged. Returns the response's status and text."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        url = f"{self.url}/api/v1/play?{urlencode(self.query | query)}"
        return send_request(url, "POST", data, self.headers)[:2]

    def exchange(self, **body):
        """Returns the messages that follow `body`, and repeats an empty long poll."""

        def fetch_messages():
            status, text = self.post(body)
            assert status == 200, text
            return json.loads(text)

        return wait_until(fetch_messages, "a message")
