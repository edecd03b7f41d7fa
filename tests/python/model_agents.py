"""Language-model agents for the tests. As a program, it plays: MODE BASE_URL [SPEC OUT]."""

import json
import re
import sys
import zlib

import hannan
from hannan.llm import LanguageModelAgent, build_prompt

API_KEY = "sk-test-5ecre7-0123456789"


def create_agent(base_url, **arguments):
    defaults = {"base_url": base_url, "api_key": API_KEY, "backoff_seconds": 0}
    return LanguageModelAgent("mock", **defaults | arguments)


def build_tagged_prompt(inputs):
    """Makes every decision's prompt unique."""
    return f"[{inputs.seat.player} {inputs.round} {inputs.replica}]\n{build_prompt(inputs)}"


def parse_tag(prompt):
    """Returns the player, round and replica."""
    return tuple(map(int, re.match(r"\[(\d+) (\d+) (\d+)\]", prompt).groups()))


def create_tagged_agent(base_url, **arguments):
    return create_agent(base_url, prompt=build_tagged_prompt, notes=True, **arguments)


def answer_by_checksum(prompt):
    """Depends on every character of `prompt`. A first attempt in replica 1 gets nonsense."""
    if parse_tag(prompt)[2] == 1 and "Your last reply was invalid" not in prompt:
        return "Let me think."
    checksum = zlib.crc32(prompt.encode())
    return json.dumps({"notes": f"memo {checksum}", "action": checksum % 3})


if __name__ == "__main__":
    mode, base_url, *paths = sys.argv[1:]
    agents = [create_tagged_agent(base_url, concurrency=2) for _ in range(2)]
    if mode == "play":
        hannan.play(agents[0])
    else:
        getattr(hannan, mode)(paths[0], agents, out=paths[1])
