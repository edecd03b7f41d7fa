"""An agent on raw gRPC that always plays action 0, with the one fault that its argument names.

Usage: faulty_agent.py DESCRIPTORS FAULT, where DESCRIPTORS is play.proto, compiled.
"""

import os
import queue
import signal
import sys
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, message_factory

FAULTY_ROUND = 2


def make_round_message(fault, round_number, seat):
    """Returns the message to send in round `round_number`, or None to send nothing."""
    action = {"round": round_number, "indices": [0] * seat.replicas}
    if round_number != FAULTY_ROUND:
        return {"action": action}
    if fault == "crashes":
        os._exit(1)
    return {
        "skips_a_round": {"action": action | {"round": round_number + 1}},
        "joins_twice": {"join": {"token": os.environ["HANNAN_TOKEN"]}},
        "plays_one_replica": {"action": action | {"indices": [0]}},
        "counts_from_one": {"action": action | {"indices": [3] * seat.replicas}},
        "reports_probabilities": {"action": action | {"report": [1 / 3] * 3 * seat.replicas}},
        "falls_silent": None,
        "gives_up": {"leave": {"reason": "bored"}},
        "declines_late": {"leave": {"reason": "too late", "unsupported": True}},
    }.get(fault, {"action": action})


def play_match(descriptors, fault):
    """Plays a match, and returns whether another follows."""
    types = message_factory.GetMessages(
        descriptor_pb2.FileDescriptorSet.FromString(descriptors).file
    )
    request, reply = types["hannan.v1.AgentMessage"], types["hannan.v1.ServerMessage"]
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", 64 << 20)]
    channel = grpc.insecure_channel(os.environ["HANNAN_SERVER"], options)
    call = channel.stream_stream(
        "/hannan.v1.Referee/Play", lambda m: request(**m).SerializeToString(), reply.FromString
    )
    send_queue = queue.SimpleQueue()
    send_queue.put(
        {"join": {"token": "" if fault == "has_no_token" else os.environ["HANNAN_TOKEN"]}}
    )
    for message in call(iter(send_queue.get, None)):
        if message.HasField("seat"):
            seat = message.seat
            supported = seat.actions.HasField("finite") and seat.feedback == 2  # 2 is vector.
            if not supported or fault == "declines_everything":
                send_queue.put({"leave": {"unsupported": True}})
            else:
                send_queue.put(make_round_message(fault, 1, seat))
        elif message.HasField("feedback") and not message.feedback.last:
            answer = make_round_message(fault, message.feedback.round + 1, seat)
            if answer is not None:
                send_queue.put(answer)
    send_queue.put(None)
    return message.end.more and fault != "plays_one_match"


if __name__ == "__main__":
    _, path, fault_name = sys.argv
    has_next_match = fault_name != "never_connects"
    while has_next_match:
        has_next_match = play_match(Path(path).read_bytes(), fault_name)
    if fault_name == "lingers":
        signal.pause()
    sys.exit(3 if fault_name == "exits_badly" else 0)
