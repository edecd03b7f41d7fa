"""The C interface, from C and through bare ctypes."""

import ctypes
import json
import os
import subprocess
import sys

import pytest

from e2e.support import BINARY, ROOT, SANITIZED

LIBRARY = BINARY.parents[1] / "lib/libhannan.so"
ERROR, DONE, BUSY, ACTIONS, PAYOFFS = -1, 0, 1, 2, 4
ACTION, FEEDBACK, PAYOFF, FINAL = 0, 2, 4, 11

pytestmark = pytest.mark.skipif(SANITIZED, reason="Python has no sanitizer: see scripts/fuzz")


class Array(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("integers", ctypes.c_int),
        ("axes", ctypes.c_int),
        ("shape", ctypes.c_int64 * 3),
    )


@pytest.fixture(scope="module")
def library():
    library = ctypes.CDLL(LIBRARY)
    library.hannan_error.restype = library.hannan_text.restype = ctypes.c_char_p
    library.hannan_open.restype = ctypes.c_void_p
    return library


@pytest.fixture
def open_match(library):
    matches = []

    def open_and_track(spec, **options):
        address = library.hannan_open(json.dumps(spec).encode(), json.dumps(options).encode())
        matches.append(ctypes.c_void_p(address))
        return matches[-1]

    yield open_and_track
    for match in matches:
        library.hannan_close(match)


def get_array(library, match, name, player):
    array = Array()
    assert library.hannan_get(match, name, player, ctypes.byref(array)) == 0, library.hannan_error()
    kind = ctypes.c_int64 if array.integers else ctypes.c_double
    return (kind * (array.shape[0] * array.shape[1])).from_address(array.data)


def test_the_c_example_defects_from_the_second_round(tmp_path):
    build = ["cc", "-Wall", "-Werror", ROOT / "examples/c/follow_the_leader.c", "-o", "example"]
    paths = [f"-I{ROOT / 'library'}", f"-L{LIBRARY.parent}", f"-Wl,-rpath,{LIBRARY.parent}"]
    subprocess.run([*build, *paths, "-lhannan"], cwd=tmp_path, check=True)
    player = json.loads(subprocess.check_output("./example", cwd=tmp_path))["players"][0]
    assert player["agent"] == "follow the leader"
    assert player["metrics"]["regret"]["mean"] in (1, 2)  # The regret of cooperating once.
    assert [path.name for path in tmp_path.iterdir()] == ["example"]


def test_a_null_argument_is_named_with_its_function(library, open_match):
    assert library.hannan_save(open_match({"game": "shapley", "rounds": 1}), None) == ERROR
    assert library.hannan_error() == b"hannan_save: `directory` is NULL"
    assert library.hannan_sweep_append(None, b"{}") == ERROR
    assert library.hannan_error() == b"hannan_sweep_append: `sweep` is NULL"


def test_a_study_refuses_an_invalid_record_and_stores_nothing(library, tmp_path):
    library.hannan_sweep_open.restype = ctypes.c_void_p
    sweep = ctypes.c_void_p(library.hannan_sweep_open(bytes(tmp_path / "study"), 1))
    assert library.hannan_sweep_append(sweep, b'{"error": "too early"}') == ERROR
    plan = {"axes": [{"path": "n", "values": ["1", "2"]}], "study": {}}
    assert library.hannan_sweep_begin(sweep, json.dumps(plan).encode()) == 0
    for record, message in [
        ({"job": 2, "error": "outside the grid"}, b"`job` from 0 to 1, got 2"),
        ({"curves": {"points": "AAAA"}}, b"48 bytes for each point"),
        ({"seed": 1}, b"needs `error`, or else `curves`"),
        ({"jobs": 1}, b"`record` is not JobRecord"),
    ]:
        assert library.hannan_sweep_append(sweep, json.dumps(record).encode()) == ERROR
        assert message in library.hannan_error()
    library.hannan_sweep_close(sweep)
    assert (tmp_path / "study/ledger.jsonl").read_bytes() == b""


def test_the_library_exports_only_its_own_functions():
    command = ["nm", "--dynamic", "--defined-only", "--extern-only", LIBRARY]
    listed = subprocess.check_output(command, text=True)
    names = {line.split()[-1] for line in listed.splitlines()}
    header = (ROOT / "library/hannan.h").read_text()
    assert names
    assert all(f" {name}(" in header for name in names)


@pytest.mark.parametrize("bad_action", [-1, 2, 2**32, -(2**63)])
def test_a_bad_action_changes_nothing_and_may_be_retried(library, open_match, bad_action):
    match = open_match({"game": "prisoners_dilemma", "rounds": 1}, every_seat="mine")
    assert library.hannan_step(match) & ACTIONS
    get_array(library, match, ACTION, 1)[0] = bad_action
    assert library.hannan_step(match) == ERROR
    assert library.hannan_error().startswith(
        b"seat 1, round 1, replica 0: expected an action from 0 to 1"
    )
    get_array(library, match, ACTION, 1)[0] = 1
    assert library.hannan_step(match) == DONE
    assert list(get_array(library, match, FEEDBACK, 0)) == [0, 1]


def test_a_payoff_that_is_not_finite_is_refused(library, open_match):
    players = [{"actions": {"finite": {"count": 2}}}]
    match = open_match({"game": {"mechanism": {"players": players}}, "rounds": 1})
    assert library.hannan_step(match) & PAYOFFS
    get_array(library, match, PAYOFF, 0)[0] = float("nan")
    assert library.hannan_step(match) == ERROR
    get_array(library, match, PAYOFF, 0)[0] = 7
    assert library.hannan_step(match) == DONE
    assert get_array(library, match, FINAL, 0)[0] == 7


def test_a_long_match_pauses_and_can_be_stopped_with_its_results(library, open_match):
    match = open_match({"game": "stag_hunt", "rounds": 2_000_000_000})
    assert library.hannan_step(match) == BUSY
    assert library.hannan_stop(match, b"enough") == 0
    summary = json.loads(library.hannan_text(match, b"summary"))
    assert (summary["status"], summary["reason"]) == ("incomplete", "enough")
    assert summary["rounds_played"] > 0
    assert library.hannan_step(match) == ERROR


def test_misuse_is_an_error(library, open_match):
    assert not open_match({"game": "stag_hunt", "rounds": 1}, seat=0)
    assert b"LibraryOptions" in library.hannan_error()
    assert not open_match({"game": "stag_hunt", "rounds": 1}, seats={"2": ""})
    assert b"the seats are 0 to 1" in library.hannan_error()
    assert library.hannan_step(None) == ERROR
    match = open_match({"game": "stag_hunt", "rounds": 1}, seats={"0": ""})
    for name, player in [(-1, 0), (ACTION, 2), (ACTION, -1), (FEEDBACK, 1), (FINAL, 0), (99, 0)]:
        assert library.hannan_get(match, name, player, ctypes.byref(Array())) == ERROR
    assert library.hannan_save(match, b"nowhere") == ERROR


def test_running_out_of_memory_is_an_error_and_no_abort():
    script = f"""
import ctypes, resource
c = ctypes.CDLL({os.fspath(LIBRARY)!r})
c.hannan_error.restype = ctypes.c_char_p
assert c.hannan_open(b"{{game: stag_hunt, rounds: 1}}", None)  # It has now looked at its memory.
resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))
assert not c.hannan_open(b"{{game: stag_hunt, rounds: 1, replicas: 1e6}}", b'{{"threads": 2}}')
print(c.hannan_error().decode())
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"out of memory\n"
