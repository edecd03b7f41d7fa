"""An agent that asks a language model for its actions. It needs the extra `hannan[llm]`."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any

from numpy.typing import ArrayLike

from hannan._arrays import Array
from hannan._llm.api_key import ApiKey
from hannan._llm.endpoint import Connection, Endpoint, EndpointError, resolve_base_url
from hannan._llm.model_player import Fallback, ModelPlayer, Parser, Settings, TokenBudgetExceeded
from hannan._llm.prompts import PastRound, PromptInputs, build_prompt
from hannan._llm.replies import Decision, parse_reply
from hannan.actions import Box, Finite
from hannan.agent import Agent, Feedback, Seat
from hannan.errors import HannanError
from hannan.transcript import TranscriptEntry

__all__ = [
    "Decision",
    "EndpointError",
    "LanguageModelAgent",
    "PastRound",
    "PromptInputs",
    "TokenBudgetExceeded",
    "build_prompt",
    "list_models",
    "parse_reply",
]


class LanguageModelAgent(Agent):
    """Plays a Finite or Box seat with one request for each replica and round.

    Args:
        model: The model's name at the endpoint.
        base_url: An OpenAI-compatible endpoint, such as "http://127.0.0.1:8000/v1". Default:
            OPENAI_BASE_URL. There is no default address.
        api_key: Default: the environment variable that `api_key_variable` names, or else none.
        concurrency: The maximum number of this agent's requests in flight.
        prompt: Returns the text of a request. Default: `build_prompt`.
        parser: Returns the action or the Decision in a reply, and raises an exception if the reply
            is invalid. Default: `parse_reply`.
        history: The number of past rounds in a prompt, or None for all.
        notes: Whether the default prompt asks the model for notes, which later prompts repeat.
        max_attempts: The number of requests for one action, after which `fallback` is played.
        fallback: "repeat" for the replica's last action (at first a random one), "random", or a
            function of the PromptInputs.
        timeout_seconds: The time allowed for one request.
        backoff_seconds: The pause after a failed request, unless the endpoint asks for another. It
            doubles with each attempt.
        token_budget: The match stops when this seat has used this many tokens in it.
        options: Further fields of each request, such as {"temperature": 0.7}.
        name: What the results call this agent. Default: `model`.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        api_key_variable: str = "OPENAI_API_KEY",
        concurrency: int = 16,
        prompt: Callable[[PromptInputs], str] = build_prompt,
        parser: Parser = parse_reply,
        history: int | None = 20,
        notes: bool = False,
        max_attempts: int = 5,
        fallback: Fallback = "repeat",
        timeout_seconds: float = 40,
        backoff_seconds: float = 1,
        token_budget: int | None = None,
        options: Mapping[str, Any] | None = None,
        name: str = "",
    ) -> None:
        if not (isinstance(model, str) and model):
            raise HannanError(f"model: expected the name of a model, got {model!r}")
        self.name = name or model
        self._endpoint = Endpoint(
            base_url=resolve_base_url(base_url),
            api_key=ApiKey(api_key, api_key_variable),
            model=model,
            timeout_seconds=timeout_seconds,
            options=dict(options or {}),
        )
        self._settings = Settings(
            concurrency=concurrency,
            prompt=prompt,
            parser=parser,
            history=history,
            notes=notes,
            max_attempts=max_attempts,
            fallback=fallback,
            backoff_seconds=backoff_seconds,
            token_budget=token_budget,
        )

    def start(self, seat: Seat) -> None:
        seat.require(Finite, Box)
        self._player = ModelPlayer(seat, Connection(self._endpoint), self._settings)

    def recall_entry(self, entry: TranscriptEntry) -> None:
        self._player.apply_entry(entry)

    def see(self, context: Array) -> None:
        self._player.set_context(context)

    def prepare_action(self, round: int) -> Iterable[Future[Any]]:
        return self._player.request_actions(round)

    def act(self, round: int) -> ArrayLike:
        actions: list[Any] = [future.result() for future in self._player.request_actions(round)]
        return actions

    def catch_up(self, round: int) -> None:
        """Makes no request: the transcript has the model's decisions."""

    def observe(self, feedback: Feedback) -> None:
        self._player.observe(feedback)

    def __getstate__(self) -> dict[str, Any]:
        """Omits the match in progress, with its connection."""
        return {name: value for name, value in vars(self).items() if name != "_player"}

    def __repr__(self) -> str:
        endpoint = self._endpoint
        return f"{type(self).__name__}({endpoint.model!r}, base_url={endpoint.base_url!r})"


def list_models(base_url: str | None = None, api_key: str | None = None) -> list[str]:
    """Returns the names of an endpoint's models. The defaults are those of LanguageModelAgent."""
    key = ApiKey(api_key, "OPENAI_API_KEY")
    connection = Connection(Endpoint(base_url=resolve_base_url(base_url), api_key=key))
    return connection.submit(connection.list_models()).result()
