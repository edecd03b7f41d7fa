"""Sends prompts to an OpenAI-compatible server, and classifies its failures."""

import asyncio
import math
import os
import threading
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from hannan._llm.api_key import ApiKey
from hannan._protocol.proxy import is_local_host
from hannan.errors import HannanError

try:
    import openai
except ModuleNotFoundError as error:
    error.add_note("hannan.llm needs the openai package; install it with the extra `hannan[llm]`")
    raise

_TRANSIENT_STATUSES = frozenset([408, 409, 429, *range(500, 600)])
_BAD_REQUEST_STATUSES = frozenset([400, 413, 422])
_MAX_RETRY_AFTER_SECONDS = 60
_MAX_ERROR_LENGTH = 500


class EndpointError(HannanError):
    """The endpoint cannot be reached, or refuses every request. The match can be resumed."""


class Failure(Enum):
    TRANSIENT = auto()  # A rate limit, a server error, a timeout or a malformed response.
    BAD_REQUEST = auto()  # It may be caused by this prompt, or by the agent's options.
    UNREACHABLE = auto()
    PERMANENT = auto()  # A wrong key, model or address, or an exhausted account.


@dataclass(frozen=True, kw_only=True)
class Response:
    """The outcome of one request. No text in it holds the API key."""

    reply: str = ""
    is_truncated: bool = False
    prompt_tokens: int = 0
    reply_tokens: int = 0
    failure: Failure | None = None
    error: str = ""
    retry_after_seconds: float | None = None


def resolve_base_url(base_url: str | None) -> str:
    """Returns `base_url` or OPENAI_BASE_URL. An error omits it, because it may hold a secret."""
    base_url = base_url or os.environ.get("OPENAI_BASE_URL", "")
    url = urlsplit(base_url)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise HannanError(
            'base_url: expected an address such as "http://127.0.0.1:8000/v1"; pass it, or set '
            "OPENAI_BASE_URL"
        )
    if "@" in url.netloc or url.query:
        raise HannanError("base_url: may have no credentials or query; pass a key as `api_key`")
    return base_url


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    base_url: str
    api_key: ApiKey
    model: str = ""
    timeout_seconds: float = 30
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.timeout_seconds > 0:
            raise HannanError(f"timeout_seconds must be positive, got {self.timeout_seconds!r}")
        if reserved := sorted(self.options.keys() & {"model", "messages", "stream", "n"}):
            raise HannanError(f"options: the agent controls {', '.join(reserved)}; remove that")


class Connection:
    """Every coroutine that uses it must be started with `submit`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        with _runtime_lock:
            self._loop = _start_event_loop(os.getpid())
            self._client = _create_client(
                self._loop, endpoint.base_url, endpoint.api_key.read_value()
            )
        self._completions = self._client.chat.completions  # It imports modules, which is slow.

    def submit[T](self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        """Runs `coroutine` on the process's background event loop."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    async def request(self, prompt: str) -> Response:
        """Makes exactly one request. A failure is returned, so no traceback holds the key."""
        endpoint = self._endpoint
        try:
            async with asyncio.timeout(endpoint.timeout_seconds):
                completion = await self._completions.create(
                    model=endpoint.model,
                    messages=[{"role": "user", "content": prompt}],
                    extra_body=endpoint.options,
                )
        except TimeoutError:
            return self._fail(Failure.TRANSIENT, f"no reply within {endpoint.timeout_seconds:g} s")
        except openai.APIStatusError as error:
            return self._fail(
                _classify_status(error),
                f"HTTP {error.status_code}: {error.response.text}",
                _parse_retry_after(error.response.headers.get("retry-after", "")),
            )
        except openai.APIConnectionError as error:
            return self._fail(Failure.UNREACHABLE, f"the connection failed: {error.__cause__!r}")
        except ValueError, openai.APIResponseValidationError:
            return self._fail(Failure.TRANSIENT, "the response is not a chat completion")
        return self._read_completion(completion)

    async def list_models(self) -> list[str]:
        try:
            page = await self._client.models.list(timeout=self._endpoint.timeout_seconds)
            return [model.id for model in page.data]
        except (openai.APIError, AttributeError, TypeError, ValueError) as error:
            reason = f"listing its models failed: {error}"
        raise self.create_error(reason)  # Outside the handler, so that it has no `__context__`.

    def create_error(self, reason: str) -> EndpointError:
        reason = self._endpoint.api_key.redact(reason)
        return EndpointError(f"cannot use the endpoint {self._endpoint.base_url}: {reason}")

    def _read_completion(self, completion: Any) -> Response:
        """The client does not validate a response, so its fields may be absent or of any type."""
        try:
            choice = completion.choices[0]
            reply = choice.message.content or choice.message.refusal or ""
        except AttributeError, LookupError, TypeError:
            reply = None
        if not isinstance(reply, str):
            return self._fail(Failure.TRANSIENT, "the response is not a chat completion")
        return Response(
            reply=self._endpoint.api_key.redact(reply),
            is_truncated=choice.finish_reason == "length",
            prompt_tokens=_read_token_count(completion.usage, "prompt_tokens"),
            reply_tokens=_read_token_count(completion.usage, "completion_tokens"),
        )

    def _fail(
        self, failure: Failure, error: str, retry_after_seconds: float | None = None
    ) -> Response:
        error = self._endpoint.api_key.redact(error)[:_MAX_ERROR_LENGTH]
        return Response(failure=failure, error=error, retry_after_seconds=retry_after_seconds)


def _classify_status(error: openai.APIStatusError) -> Failure:
    if error.status_code in _BAD_REQUEST_STATUSES:
        return Failure.BAD_REQUEST
    is_transient = error.status_code in _TRANSIENT_STATUSES and error.code != "insufficient_quota"
    return Failure.TRANSIENT if is_transient else Failure.PERMANENT


def _parse_retry_after(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        return None
    return None if math.isnan(seconds) else min(max(seconds, 0), _MAX_RETRY_AFTER_SECONDS)


def _read_token_count(usage: object, name: str) -> int:
    count = getattr(usage, name, 0)
    return count if isinstance(count, int) and 0 <= count <= 10**9 else 0


_runtime_lock = threading.Lock()


@cache
def _start_event_loop(process_id: int) -> asyncio.AbstractEventLoop:
    """`process_id` is the cache's key, because a forked process lacks the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="hannan-llm", daemon=True).start()
    return loop


@cache
def _create_client(loop: object, base_url: str, api_key: str) -> openai.AsyncOpenAI:
    """Agents share a client and its connections, which belong to `loop`."""
    # The proxy variables would otherwise apply to a local server too.
    trust_env = not is_local_host(urlsplit(base_url).hostname or "")
    return openai.AsyncOpenAI(
        base_url=base_url,
        api_key=api_key,
        max_retries=0,  # The agent retries, so that the transcript has every request.
        timeout=None,
        http_client=openai.DefaultAsyncHttpxClient(trust_env=trust_env),
    )
