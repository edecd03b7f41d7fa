"""Plays one seat of one match with a model: requests, retries, fallbacks and the token budget."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hannan._arrays import Array
from hannan._llm.endpoint import Connection, Failure, Response
from hannan._llm.prompts import Action, PromptInputs
from hannan._llm.replica_memory import ReplicaMemory, to_action
from hannan._llm.replies import Decision
from hannan.actions import Box, validate_action
from hannan.agent import Feedback, Seat
from hannan.errors import BadValue, HannanError
from hannan.results import MatchStopped
from hannan.transcript import TranscriptEntry

type Parser = Callable[[str, Seat], Decision | ArrayLike]
type Fallback = Literal["repeat", "random"] | Callable[[PromptInputs], ArrayLike]

# With these limits, an entry stays below the size limit of play.proto.
_MAX_TEXT_BYTES = 448 << 10
_MAX_NOTES_LENGTH = 16_000
_MAX_ERROR_LENGTH = 500
_MAX_BACKOFF_FACTOR = 16
_INVALID_REPLY = "invalid reply: "


class TokenBudgetExceeded(MatchStopped):
    """A seat has used its `token_budget`. The match can be resumed with a larger one."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of LanguageModelAgent that do not concern the endpoint."""

    concurrency: int
    prompt: Callable[[PromptInputs], str]
    parser: Parser
    history: int | None
    notes: bool
    max_attempts: int
    fallback: Fallback
    backoff_seconds: float
    token_budget: int | None

    def __post_init__(self) -> None:
        _check_integer("concurrency", self.concurrency, 1)
        _check_integer("max_attempts", self.max_attempts, 1)
        if self.history is not None:
            _check_integer("history", self.history, 0)
        if self.token_budget is not None and not self.token_budget > 0:
            raise HannanError(f"token_budget must be positive, got {self.token_budget!r}")
        if not self.backoff_seconds >= 0:
            raise HannanError(f"backoff_seconds must be at least 0, got {self.backoff_seconds!r}")
        if not (callable(self.fallback) or self.fallback in ("repeat", "random")):
            raise HannanError(
                f'fallback must be "repeat", "random" or a function, got {self.fallback!r}'
            )
        for name, function in (("prompt", self.prompt), ("parser", self.parser)):
            if not callable(function):
                raise HannanError(f"{name} must be a function, got {function!r}")


def _check_integer(name: str, value: object, minimum: int) -> None:
    if not (isinstance(value, int | np.integer) and value >= minimum):
        raise HannanError(f"{name} must be an integer of at least {minimum}, got {value!r}")


class ModelPlayer:
    """Its state depends only on the feedback and on the entries given to `apply_entry`.

    A player that recalls a stored transcript therefore continues as the one that wrote it would.
    The coroutines run on the connection's thread, and only while the caller awaits their futures.
    """

    def __init__(self, seat: Seat, connection: Connection, settings: Settings) -> None:
        self._seat, self._connection, self._settings = seat, connection, settings
        self._memories = [ReplicaMemory(seat, settings.history) for _ in range(seat.replicas)]
        # By (round, replica), until the round's feedback has been observed.
        self._decisions: dict[tuple[int, int], TranscriptEntry] = {}
        self._reply_errors: dict[tuple[int, int], list[str]] = defaultdict(list)
        self._token_count = 0
        self._has_reply = False
        self._stop_error: HannanError | None = None
        self._request_slots = asyncio.Semaphore(settings.concurrency)
        self._requested_round = 0
        self._futures: list[Future[Action]] = []

    def apply_entry(self, entry: TranscriptEntry) -> None:
        self._token_count += entry.prompt_tokens + entry.reply_tokens
        self._has_reply |= bool(entry.reply)
        if entry.action is not None:
            self._decisions[entry.round, entry.replica] = entry
        elif entry.error.startswith(_INVALID_REPLY):
            errors = self._reply_errors[entry.round, entry.replica]
            errors.append(entry.error.removeprefix(_INVALID_REPLY))

    def set_context(self, context: Array) -> None:
        for memory, row in zip(self._memories, context.tolist(), strict=True):
            memory.context = dict(zip(self._seat.context, row, strict=True))

    def observe(self, feedback: Feedback) -> None:
        for replica, memory in enumerate(self._memories):
            self._reply_errors.pop((feedback.round, replica), None)
            memory.record(feedback, replica, self._decisions.pop((feedback.round, replica), None))

    def request_actions(self, round: int) -> list[Future[Action]]:
        """Returns a future for each replica's action. Only a round's first call starts requests."""
        if round != self._requested_round:
            all_inputs = [self._get_inputs(round, row) for row in range(self._seat.replicas)]
            prompts = [self._build_prompt(inputs) for inputs in all_inputs]
            coroutines = map(self._choose_action, all_inputs, prompts, strict=True)
            self._futures = [self._connection.submit(coroutine) for coroutine in coroutines]
            self._requested_round = round
        return self._futures

    def _get_inputs(self, round: int, replica: int) -> PromptInputs:
        memory = self._memories[replica]
        return PromptInputs(
            seat=self._seat,
            round=round,
            replica=replica,
            context=memory.context,
            history=tuple(memory.history),
            notes=memory.notes,
            requests_notes=self._settings.notes,
        )

    def _build_prompt(self, inputs: PromptInputs) -> str:
        prompt = self._settings.prompt(inputs)
        if not isinstance(prompt, str):
            raise BadValue(f"prompt: expected the function to return a str, got {type(prompt)}")
        if (size := len(prompt.encode())) > _MAX_TEXT_BYTES:
            raise BadValue(
                f"the prompt of round {inputs.round} has {size} bytes, but may have at most "
                f"{_MAX_TEXT_BYTES}; reduce `history`"
            )
        return prompt

    async def _choose_action(self, inputs: PromptInputs, prompt: str) -> Action:
        key = inputs.round, inputs.replica
        errors = self._reply_errors[key]
        # A slot is held during a backoff too, so that a rate limit slows the whole seat.
        async with self._request_slots:
            for attempt in range(len(errors), self._settings.max_attempts):
                if key in self._decisions:
                    break
                complaint = f"\n\nYour last reply was invalid: {errors[-1]}." if errors else ""
                await self._make_attempt(inputs, prompt + complaint, attempt)
        if key not in self._decisions:
            self._record_fallback(inputs)
        action = self._decisions[key].action
        assert action is not None
        return action

    async def _make_attempt(self, inputs: PromptInputs, prompt: str, attempt: int) -> None:
        """Makes one request and records it. Raises an error if the match must stop."""
        self._check_may_request()
        response = await self._connection.request(prompt)
        entry = TranscriptEntry(
            round=inputs.round,
            replica=inputs.replica,
            prompt=prompt,
            prompt_tokens=response.prompt_tokens,
            reply_tokens=response.reply_tokens,
            error=response.error,
        )
        if response.failure is None:
            self._record(self._interpret_reply(entry, response, inputs))
            if self._settings.token_budget and not response.prompt_tokens + response.reply_tokens:
                self._stop_error = self._connection.create_error(
                    "it reports no token counts, so `token_budget` cannot be enforced; remove it"
                )
            return
        self._record(entry)
        is_last = attempt + 1 == self._settings.max_attempts
        if (
            response.failure is Failure.PERMANENT
            or (response.failure is Failure.UNREACHABLE and is_last)
            or (response.failure is Failure.BAD_REQUEST and is_last and not self._has_reply)
        ):
            self._stop_error = self._connection.create_error(response.error)
            raise self._stop_error
        if not is_last:
            await asyncio.sleep(self._compute_backoff_seconds(response, attempt))

    def _check_may_request(self) -> None:
        budget = self._settings.token_budget
        if budget is not None and self._token_count >= budget:
            raise TokenBudgetExceeded(
                f"seat {self._seat.player} has used {self._token_count} tokens, and its "
                f"`token_budget` is {budget}; resume the match with a larger one"
            )
        if self._stop_error:
            raise self._stop_error

    def _compute_backoff_seconds(self, response: Response, attempt: int) -> float:
        if response.retry_after_seconds is not None:
            return response.retry_after_seconds
        jitter = random.SystemRandom().uniform(0.5, 1)
        return self._settings.backoff_seconds * min(1 << attempt, _MAX_BACKOFF_FACTOR) * jitter

    def _interpret_reply(
        self, entry: TranscriptEntry, response: Response, inputs: PromptInputs
    ) -> TranscriptEntry:
        """Returns `entry` with the reply, and with either its action and notes or an error."""
        data = response.reply.encode(errors="replace")
        entry = replace(entry, reply=data[:_MAX_TEXT_BYTES].decode(errors="ignore"))
        if response.is_truncated or len(data) > _MAX_TEXT_BYTES:
            return replace(entry, error=f"{_INVALID_REPLY}it was too long, and was cut off")
        try:
            parsed = self._settings.parser(entry.reply, self._seat)
            decision = parsed if isinstance(parsed, Decision) else Decision(parsed)
            action = self._validate_action(decision.action, "the action")
        except Exception as error:  # A user's parser may fail in any way on an unexpected reply.
            reason = str(error) if isinstance(error, ValueError) else repr(error)
            return replace(entry, error=_INVALID_REPLY + _clean_text(reason, _MAX_ERROR_LENGTH))
        notes = inputs.notes if decision.notes is None else str(decision.notes)
        return replace(entry, action=action, notes=_clean_text(notes, _MAX_NOTES_LENGTH))

    def _record_fallback(self, inputs: PromptInputs) -> None:
        fallback, actions = self._settings.fallback, self._seat.actions
        last_action = self._memories[inputs.replica].last_action
        generator = np.random.default_rng([self._seat.key, inputs.round, inputs.replica])
        action: object
        if callable(fallback):
            action = fallback(inputs)
        elif fallback == "repeat" and last_action is not None:
            action = last_action
        elif isinstance(actions, Box):
            action = generator.uniform(actions.lower, actions.upper)
        else:
            action = generator.integers(actions.size)
        entry = TranscriptEntry(
            round=inputs.round,
            replica=inputs.replica,
            action=self._validate_action(action, f"fallback, round {inputs.round}"),
            notes=inputs.notes,
            error=f"no valid reply within max_attempts={self._settings.max_attempts}",
            fallback=True,
        )
        self._record(entry)

    def _validate_action(self, value: object, location: str) -> Action:
        return to_action(validate_action(self._seat.actions, [value], 1, location)[0])

    def _record(self, entry: TranscriptEntry) -> None:
        self._seat.transcribe(entry)
        self.apply_entry(entry)


def _clean_text(text: str, max_length: int) -> str:
    """Truncates `text`, and replaces lone surrogates as the stored transcript does."""
    return text[:max_length].encode(errors="replace").decode()
