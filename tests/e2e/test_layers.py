"""Includes and linked libraries follow the layers of docs/architecture.md."""

import graphlib
import json
import re
import subprocess

import pytest

from e2e.support import BINARY, ROOT

LOWER_LAYERS = {"common": [], "client": ["common"], "server/engine": ["common"]}
LOWER_LAYERS["server/store"] = ["server/engine", "common"]
LOWER_LAYERS["server/service"] = ["server/store", *LOWER_LAYERS["server/store"]]
LOWER_LAYERS["server/studies"] = ["server/service", *LOWER_LAYERS["server/service"]]
LOWER_LAYERS["cli"] = ["server/studies", "client", *LOWER_LAYERS["server/studies"]]
LOWER_LAYERS["library"] = ["server/store", "client", *LOWER_LAYERS["server/store"]]


def list_includes():
    """Yields (including directory, included directory) for each include across directories."""
    for layer in LOWER_LAYERS:
        for path in [*(ROOT / layer).rglob("*.h"), *(ROOT / layer).rglob("*.cc")]:
            directory = path.parent.relative_to(ROOT).as_posix()
            for included in re.findall(r'^#include "(.+)/[^/]+"', path.read_text(), re.MULTILINE):
                if included != directory and (ROOT / included).is_dir():
                    yield directory, included


def get_layer(directory):
    return next(layer for layer in LOWER_LAYERS if f"{directory}/".startswith(f"{layer}/"))


def test_directories_have_no_include_cycle():
    sorter = graphlib.TopologicalSorter()
    for directory, included in list_includes():
        if not directory.startswith("common"):  # common/ and its kernels count as one.
            sorter.add(directory, included)
    directories = list(sorter.static_order())
    assert directories.index("server/engine/model") < directories.index("server/engine/games")


def test_a_layer_includes_only_lower_layers():
    layer_dependencies = {
        (get_layer(directory), get_layer(included)) for directory, included in list_includes()
    }
    assert {(a, b) for a, b in layer_dependencies if b not in [a, *LOWER_LAYERS[a]]} == set()


def test_the_engine_plays_a_match_with_no_grpc_or_http():
    program = BINARY.with_name("hannan_engine_standalone")
    if not program.exists():
        pytest.skip("the unit tests are not built")
    match = "{game: prisoners_dilemma, rounds: 100, players: [{count: 2, learner: best_response}]}"
    summary = json.loads(subprocess.check_output([program, match]))
    assert [player["last_action"] for player in summary["players"]] == [[0, 1], [0, 1]]
    libraries = subprocess.check_output(["ldd", program], text=True)
    assert not re.search("grpc|httplib", libraries)
