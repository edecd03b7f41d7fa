"""play.proto's messages, and their translation to and from this package's types.

The classes are built from a descriptor set, which unlike generated code suits every protobuf
release. scripts/python-descriptors writes it.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import resources
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from hannan._arrays import Array
from hannan.actions import ActionSet, Box, Budget, Finite, Simplex
from hannan.agent import RevealedGame, Seat
from hannan.errors import Unsupported
from hannan.transcript import TranscriptEntry

type Message = Any

# A packed array has the wire form of a byte string. Declared as one, it is copied whole rather
# than converted number by number.
_ARRAY_FIELDS = {
    "indices",
    "points",
    "report",
    "values",
    "payoff",
    "vector",
    "source_rounds",
    "next_context",
}


def _walk_messages(scope: str, messages: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    for message in messages:
        yield (name := f"{scope}.{message.name}"), message
        yield from _walk_messages(name, message.nested_type)


def _load_message_classes() -> dict[str, Any]:
    pool, classes = descriptor_pool.DescriptorPool(), {}
    compiled = resources.files("hannan._protocol").joinpath("play.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled).file:
        messages = dict(_walk_messages(file.package, file.message_type))
        for field in (field for message in messages.values() for field in message.field):
            is_fixed_width = field.type in (field.TYPE_DOUBLE, field.TYPE_SFIXED32)
            if field.name in _ARRAY_FIELDS and is_fixed_width:
                field.type, field.label = field.TYPE_BYTES, field.LABEL_OPTIONAL
        pool.AddSerializedFile(file.SerializeToString())
        for name in messages:
            classes[name] = message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
    return classes


# Protobuf 4 crashes unless every class, nested ones too, is made and kept.
_CLASSES = _load_message_classes()
AgentMessage = _CLASSES["hannan.v1.AgentMessage"]
ServerMessage = _CLASSES["hannan.v1.ServerMessage"]
TranscriptEntryMessage = _CLASSES["hannan.v1.TranscriptEntry"]
_BANDIT = 1  # FEEDBACK_KIND_BANDIT


def pack(array: Array, dtype: str = "<f8") -> bytes:
    """Serializes in Fortran order, because the wire format has the replica axis innermost."""
    return array.astype(dtype, copy=False).tobytes("F")


def unpack(data: bytes, shape: tuple[int, ...]) -> Array:
    """Returns a read-only view."""
    return np.ndarray(shape, "<f8", data, order="F")


def unpack_integers(data: bytes) -> Array:
    return np.frombuffer(data, "<i4").astype(np.int64)


def unpack_action(action: Message, actions: ActionSet, replicas: int) -> Array:
    if isinstance(actions, Finite):
        return unpack_integers(action.indices)
    return unpack(action.points, (replicas, actions.size))


def read_seat(seat: Message) -> Seat:
    names, levels = tuple(seat.context.names), seat.context.levels
    return Seat(
        match=seat.match,
        player=seat.player,
        actions=read_action_set(seat.actions),
        feedback="bandit" if seat.feedback == _BANDIT else "vector",
        rounds=seat.rounds,
        replicas=seat.replicas,
        group_size=seat.group_size or 1,
        key=seat.key,
        max_delay=seat.max_delay if seat.HasField("max_delay") else None,
        revealed=tuple(map(read_action_set, seat.revealed)),
        profile_index=seat.profile_index if seat.HasField("profile_index") else seat.player,
        game=_read_game(seat.game) if seat.HasField("game") else None,
        instructions=seat.instructions,
        labels=tuple(seat.labels),
        revealed_labels=tuple(tuple(entry.labels) for entry in seat.revealed_labels),
        rules=seat.rules,
        parameters=json.loads(seat.parameters_json or "{}"),
        action_error=seat.action_error,
        context=names,
        levels=_to_read_only_array(levels).reshape(len(levels) // max(len(names), 1), len(names)),
        action_values=_to_read_only_array(seat.action_values),
    )


def _read_game(game: Message) -> RevealedGame:
    labels = tuple(tuple(player.labels) for player in game.players)
    payoffs = _to_read_only_array(payoff for player in game.players for payoff in player.payoffs)
    return RevealedGame(
        payoffs=payoffs.reshape(len(labels), *map(len, labels)),
        players=tuple(player.name for player in game.players),
        labels=labels,
    )


def read_transcript_entry(entry: Message, actions: ActionSet) -> TranscriptEntry:
    action: int | tuple[float, ...] | None = None
    if entry.action:
        action = int(entry.action[0]) if isinstance(actions, Finite) else tuple(entry.action)
    fields = {name: getattr(entry, name) for name in TranscriptEntry.__dataclass_fields__}
    fields["action"] = action
    return TranscriptEntry(**fields)


def _to_read_only_array(numbers: Iterable[float]) -> Array:
    array = np.fromiter(numbers, float)
    array.setflags(write=False)
    return array


def parse_seats(descriptions: Iterable[dict[str, Any]]) -> Iterator[Seat]:
    """Reads one match's Seat messages from their JSON.

    `revealed` has an entry per player and is the same in all seats that have it, so it is parsed
    only once.
    """

    def parse_seat(fields: dict[str, Any]) -> Seat:
        message = _CLASSES["hannan.v1.Seat"]()
        return read_seat(json_format.ParseDict(fields, message, ignore_unknown_fields=True))

    revealed: tuple[ActionSet, ...] = ()
    for fields in descriptions:
        if revealed and fields.get("revealed"):
            yield replace(parse_seat({**fields, "revealed": []}), revealed=revealed)
        else:
            yield (seat := parse_seat(fields))
            revealed = revealed or seat.revealed


def read_action_set(message: Message) -> ActionSet:
    match message.WhichOneof("kind"):
        case "finite":
            return Finite(message.finite.count)
        case "box":
            return Box(list(message.box.lower), list(message.box.upper))
        case "simplex":
            return Simplex(message.simplex.size)
        case "budget":
            return Budget(message.budget.size, message.budget.total)
    raise Unsupported("this kind of action set needs a newer hannan package")


def write_action_set(actions: ActionSet) -> dict[str, Any]:
    """Returns the set as a spec writes it."""
    match actions:
        case Finite():
            return {"finite": {"count": actions.size}}
        case Box():
            return {"box": {"lower": actions.lower, "upper": actions.upper}}
        case Simplex():
            return {"simplex": {"size": actions.size}}
        case Budget():
            return {"budget": {"size": actions.size, "total": actions.total}}
    raise TypeError(f"expected a Finite, Box, Simplex or Budget, got {actions!r}")
