"""An agent whose actions depend on every number that it has received.

As a script it speaks JSON lines. It imports only the standard library, so that it starts quickly.
"""

import json
import sys
import zlib


def flatten(value):
    if isinstance(value, list | tuple):
        return [number for item in value for number in flatten(item)]
    return [value + 0.0]  # Also turns -0.0 into 0.0.


class DigestPolicy:
    """`actions` is an action set as in the `start` message."""

    def __init__(self, actions, replica_count, key):
        [(self.kind, self.fields)] = actions.items()
        self.size = self.fields.get("count") or self.fields.get("size") or len(self.fields["lower"])
        self.replicas, self.digest = range(replica_count), key % 2**32

    def update_digest(self, *arrays):
        self.digest = zlib.crc32(repr(flatten(arrays)).encode(), self.digest)

    def choose_action(self, replica):
        draws = [zlib.crc32(f"{self.digest}/{replica}/{k}".encode()) for k in range(self.size)]
        if self.kind == "finite":
            return draws[0] % self.size
        shares = [(1 + draw % 999) / 1000 for draw in draws]
        if self.kind == "box":
            bounds = zip(self.fields["lower"], self.fields["upper"], shares, strict=True)
            return [lower + share * (upper - lower) for lower, upper, share in bounds]
        scale = self.fields["total"] / self.size if self.kind == "budget" else 1 / sum(shares)
        return [share * scale for share in shares]

    def choose_actions(self):
        return [self.choose_action(replica) for replica in self.replicas]

    def has_probabilities(self):
        return self.kind in ("finite", "simplex")

    def choose_strategies(self, one=1, zero=0):
        if not self.has_probabilities():
            return self.choose_actions()
        vertices = [(self.digest + replica) % self.size for replica in self.replicas]
        return [[one if k == vertex else zero for k in range(self.size)] for vertex in vertices]


def main():
    for message in map(json.loads, sys.stdin):
        if message["type"] == "start":
            policy = DigestPolicy(message["actions"], message["replicas"], int(message["key"]))
            is_delayed = "max_delay" in message
        elif message["type"] == "act":
            if "context" in message:
                policy.update_digest(message["context"])
            answer = {"action": policy.choose_actions()}
            if message.get("report"):
                answer["report"] = policy.choose_strategies(one=0, zero=None)
            print(json.dumps(answer), flush=True)
        elif message["type"] == "feedback":
            source = message["source_rounds"] if is_delayed else message["action"]
            policy.update_digest(message["values"], source, message.get("profile", []))


if __name__ == "__main__":
    main()
