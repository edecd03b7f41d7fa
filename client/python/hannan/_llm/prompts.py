"""The default prompt. It uses only the Seat, the seat's contexts and the seat's feedback."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from hannan._llm.replies import get_action_names, parse_number
from hannan.actions import Box, Finite
from hannan.agent import Seat

type Action = int | tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class PastRound:
    """The information that one replica has received about an earlier round."""

    round: int
    context: Mapping[str, float]

    action: Action | None
    """The action that was played. Until late feedback arrives, it is the one that was chosen, or
    None if that is unknown."""

    values: tuple[float, ...] | None
    """The feedback: the payoff alone, or the vector. None until it has arrived."""

    profile: tuple[Action, ...]
    """Every player's action if the seat has `reveal_actions`, and otherwise empty."""


@dataclass(frozen=True, kw_only=True)
class PromptInputs:
    """All that one replica knows when it must act."""

    seat: Seat
    round: int
    replica: int

    context: Mapping[str, float]
    """This round's context, by name."""

    history: Sequence[PastRound]
    """The most recent rounds, oldest first."""

    notes: str
    """The notes of the latest reply that had any."""

    requests_notes: bool
    """The agent's argument `notes`."""


def build_prompt(inputs: PromptInputs) -> str:
    """Returns the instructions, rules, history, notes, allowed actions and reply format."""
    seat = inputs.seat
    names = get_action_names(seat)
    paragraphs = [
        f"You are player {seat.profile_index} in a repeated game.",
        seat.instructions.strip() or "Your goal is the highest total payoff over all rounds.",
        seat.rules,
        _describe_uncertainty(seat),
        "\n".join(_describe_round(past, seat, names) for past in inputs.history),
        inputs.notes and f"Your notes from earlier rounds:\n{inputs.notes}",
        f"This is round {inputs.round} of at most {seat.rounds}."
        + "".join(f" Your {name} is {value:.6g}." for name, value in inputs.context.items()),
        _describe_actions(seat, names),
        _describe_reply_format(inputs.requests_notes),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _describe_uncertainty(seat: Seat) -> str:
    sentences = []
    if seat.action_error:
        sentences.append(
            f"With probability {seat.action_error:g}, a chosen action is replaced by another."
        )
    if seat.max_delay is not None:
        sentences.append("The result of a round may reach you late, or never.")
    return " ".join(sentences)


def _describe_round(past: PastRound, seat: Seat, names: Sequence[str]) -> str:
    parts = [f"your {name} was {value:.6g}" for name, value in past.context.items()]
    if past.action is not None:
        parts.append(f"you played {_format_action(past.action, names)}")
    for player, action in enumerate(past.profile):
        if player != seat.profile_index:
            labels = seat.revealed_labels[player] if seat.revealed_labels else ()
            parts.append(f"player {player} played {_format_action(action, labels)}")
    if past.values is None:
        parts.append("you have not been told the result")
    elif seat.feedback == "bandit":
        parts.append(f"your payoff was {past.values[0]:.6g}")
    elif isinstance(past.action, int):
        parts.append(f"your payoff was {past.values[past.action]:.6g}")
        payoffs = (
            f"{_format_action(index, names)}: {value:.6g}"
            for index, value in enumerate(past.values)
        )
        parts.append(f"your actions would have paid {{{', '.join(payoffs)}}}")
    else:
        parts.append(f"the gradient of your payoff in your action was {_format_point(past.values)}")
    return f"Round {past.round}: {'; '.join(parts)}."


def _describe_actions(seat: Seat, names: Sequence[str]) -> str:
    if isinstance(seat.actions, Box):
        ranges = [
            f"from {_format_bound(lower, ROUND_CEILING)} to {_format_bound(upper, ROUND_FLOOR)}"
            for lower, upper in zip(seat.actions.lower, seat.actions.upper, strict=True)
        ]
        if len(ranges) == 1:
            return f"Your action is a number {ranges[0]}."
        return f"Your action is a list of {len(ranges)} numbers: {', '.join(ranges)}."
    assert isinstance(seat.actions, Finite)
    if not names:
        return f"Your action is an integer from 0 to {seat.actions.size - 1}."
    choices = (_format_action(index, names) for index in range(len(names)))
    return f"Your action is one of: {', '.join(choices)}."


def _describe_reply_format(requests_notes: bool) -> str:
    if not requests_notes:
        return 'End your reply with a JSON object of the form {"action": YOUR_ACTION}.'
    return (
        'End your reply with a JSON object of the form {"notes": "YOUR_NOTES", "action": '
        "YOUR_ACTION}. The notes replace your earlier notes, and you will see them in the next "
        "round."
    )


def _format_action(action: Action, names: Sequence[str]) -> str:
    if not isinstance(action, int):
        return _format_point(action)
    name = names[action] if names else str(action)
    return name if parse_number(name) is not None else json.dumps(name, ensure_ascii=False)


def _format_point(point: Sequence[float]) -> str:
    text = ", ".join(f"{value:.6g}" for value in point)
    return text if len(point) == 1 else f"[{text}]"


def _format_bound(bound: float, rounding: str) -> str:
    """Rounds towards the inside of the interval, so that the printed bound is a valid action."""
    return f"{float(Context(prec=10, rounding=rounding).create_decimal(str(bound))):.10g}"
