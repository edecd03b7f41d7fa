"""The example agents in C++, Go, Node and Java, built as a user would, and generic gRPC tools."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pb2, empty_pb2, unknown_fields

from e2e.specs import COURNOT, make_spec
from e2e.support import BINARY, ROOT, TIMEOUT_SECONDS, Results, wait_until

DOCUMENTATION = (ROOT / "docs/other-languages.md").read_text()


def find_code_block(heading, language):
    """The page's first code block in this language after this heading."""
    pattern = rf"^## {re.escape(heading)}\n.*?^```{language}\n(.*?)^```"
    return re.search(pattern, DOCUMENTATION, re.MULTILINE | re.DOTALL)[1]


def run_documented_commands(heading, directory):
    """Runs the commands under a heading of the page."""
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = ["bash", "-euc", find_code_block(heading, "sh")]
    process = subprocess.run(
        script, cwd=directory, env=os.environ | path, text=True, capture_output=True
    )
    assert process.returncode == 0, process.stdout + process.stderr


def require_program(program):
    if not shutil.which(program):
        fail_or_skip = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        fail_or_skip(f"{program} is not installed")


@pytest.fixture(scope="module")
def example_root(tmp_path_factory):
    """A directory with the examples, the protocol and the build, and none of the other sources."""
    directory = tmp_path_factory.mktemp("languages")
    shutil.copytree(ROOT / "proto", directory / "proto")
    build_outputs = shutil.ignore_patterns("node_modules", "hannan", "bin", "agent", "target")
    shutil.copytree(ROOT / "examples", directory / "examples", ignore=build_outputs)
    shutil.rmtree(directory / "examples/cpp/build", ignore_errors=True)
    build = BINARY.parents[1] if (BINARY.parents[1] / "CMakeCache.txt").exists() else ROOT / "build"
    (directory / "build").symlink_to(build)
    return directory


@pytest.fixture(scope="module")
def cpp(example_root):
    run_documented_commands("C++", example_root)
    return [str(example_root / "examples/cpp/build/agent")]


@pytest.fixture(scope="module")
def go(example_root):
    require_program("go")
    run_documented_commands("Go", example_root)
    return [str(example_root / "examples/go/agent")]


@pytest.fixture(scope="module")
def node(example_root):
    require_program("npm")
    run_documented_commands("Node", example_root)
    return ["node", str(example_root / "examples/node/agent.js")]


def build_java_agent(tmp_path_factory):
    """Builds the example once for all workers, and returns its command, which ends in the jar."""
    require_program("mvn")
    session_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        session_directory = session_directory.parent
    jar = session_directory / "java-agent/agent.jar"
    with (session_directory / "java-agent.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jar.exists():
            root = tmp_path_factory.mktemp("java-source")
            shutil.copytree(ROOT / "proto", root / "proto")
            build_outputs = shutil.ignore_patterns("target")
            shutil.copytree(ROOT / "examples/java", root / "examples/java", ignore=build_outputs)
            run_documented_commands("Java", root)
            jar.parent.mkdir(exist_ok=True)
            (root / "examples/java/target/agent.jar").rename(jar)
    return ["java", "-jar", str(jar)]


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    """The command, with options that shorten the start of each process after the first."""
    program, *arguments = build_java_agent(tmp_path_factory)
    archive = tmp_path_factory.mktemp("java-classes") / "agent.jsa"
    options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:+AutoCreateSharedArchive"]
    return [program, *options, f"-XX:SharedArchiveFile={archive}", "-Xlog:cds*=off", *arguments]


@pytest.mark.usefixtures("go", "node", "cpp")
def test_the_documented_match_is_played(example_root):
    (example_root / "four.yaml").write_text(find_code_block("One match in four languages", "yaml"))
    run_documented_commands("One match in four languages", example_root)
    assert Results(example_root / "results/four").read_summary()["rounds_played"] == 200

    # Each seeds from Seat.key.


def test_four_languages_learn_in_one_match(hannan, go, node, cpp):
    # Player i gets 0.5 for its own dominant action, and up to 0.5 from what the next one plays.
    dominant = [2, 0, 1, 2]
    profile = np.indices([3] * 4)
    payoffs = [0.5 * (profile[i] == dominant[i]) + profile[(i + 1) % 4] / 4 for i in range(4)]
    python = [sys.executable, str(ROOT / "examples/python/hedge.py")]
    match = make_spec(
        {"normal_form": {"payoffs": np.array(payoffs).tolist()}},
        players=[{"command": command} for command in (cpp, python, go, node)],
        feedback={"kind": "vector", "noise": {"gaussian": {"sigma": 0.2}}},
        rounds=400,
        replicas=8,
    )
    results = hannan.play_match("run", match)

    agents = [player["agent"] for player in results.read_summary()["players"]]
    assert agents == ["cpp-gradient-ascent", "Hedge", "go-regret-matching", "node-exp3"]
    final = results.read_final()
    assert final["nash_gap", None] == [0] * 8
    for player in range(4):
        # Uniform play would regret 400 / 3. The target is tuned Hedge's bound, without noise.
        assert np.mean(final["regret", player]) < (400 * np.log(3) / 2) ** 0.5
    assert hannan.play_match("run", match).read_bytes() == results.read_bytes()


def test_the_node_agent_learns_from_bandit_feedback(hannan, node):
    game = {"normal_form": {"payoffs": [[[0, 0], [1, 1]], [[1, 0], [1, 0]]]}}
    players = [{"command": node, "count": 2}]
    results = hannan.play_match(
        "run", make_spec(game, players=players, feedback={"kind": "bandit"}, rounds=400)
    )
    for player in range(2):  # Exp3's bound is sqrt(2 T K ln K); uniform play regrets T / 2.
        assert np.mean(results.read_final()["regret", player]) < (2 * 400 * 2 * np.log(2)) ** 0.5


def test_the_cpp_agent_finds_the_cournot_equilibrium(hannan, cpp):
    results = hannan.play_match("run", make_spec(COURNOT, players=[{"command": cpp, "count": 2}]))
    # q_i = (10 - 2 c_i + c_j) / 3.
    assert results.read_final()["action[0]", 0] == pytest.approx([10 / 3] * 3, abs=1e-6)
    assert results.read_final()["action[0]", 1] == pytest.approx([7 / 3] * 3, abs=1e-6)


def make_state_matching_spec(kind, rounds):
    """Each player observes the state and earns 1 for matching it. Feedback is delayed or lost."""
    guesses = np.indices([2, 2])
    games = [{"normal_form": {"payoffs": (1 * (guesses == state)).tolist()}} for state in (0, 1)]
    game = {"states": {"games": games, "transitions": [[0.5, 0.5]] * 2, "observed": True}}
    delayed_feedback = {"kind": kind, "delay": {"min": 1, "max": 4}, "loss": 0.1}
    return make_spec(game, feedback=delayed_feedback, rounds=rounds)


parametrize_languages = pytest.mark.parametrize(
    ("language", "kind"),
    [
        ("cpp", "vector"),
        ("go", "vector"),
        ("node", "vector"),
        ("node", "bandit"),
        ("java", "vector"),
    ],
)


@parametrize_languages
def test_delayed_feedback_updates_the_context_level_of_its_source_round(
    hannan, request, language, kind
):
    players = [{"command": request.getfixturevalue(language)}, {"hosted": True}]
    results = hannan.play_match("run", make_state_matching_spec(kind, 600) | {"players": players})
    # Ignoring the level, or crediting the current one, regrets T / 2. The target is Exp3's bound,
    # sqrt(2 T K ln K) with K = 2, for each of two levels.
    assert np.mean(results.read_final()["regret", 0]) < 2 * (2 * 300 * 2 * np.log(2)) ** 0.5


@parametrize_languages
def test_a_restarted_example_catches_up(hannan, connect, request, language, kind):
    command = request.getfixturevalue(language)
    match = make_state_matching_spec(kind, 60) | {"trace": ["action"]}
    server = hannan.serve(match)
    environment = os.environ | {"HANNAN_SERVER": server.address}
    rival = connect(server.address)
    rival.join(seat=1, reads_context=True)

    def start_and_play(rounds):
        agent = hannan.enter_context(subprocess.Popen(command, env=environment))
        hannan.callback(agent.kill)
        for round_number in rounds:
            rival.send_action(round_number, indices=[0] * 3)
            rival.receive("feedback")
        return agent

    start_and_play(range(1, 21)).kill()
    wait_until(lambda: server.read_events("disconnected"), "the seat to be free")
    assert start_and_play(range(21, 61)).wait(TIMEOUT_SECONDS) == 0

    # The rival changes neither the state nor this seat's payoffs.
    uninterrupted = hannan.play_match(
        "run", match | {"players": [{"command": command}, {"hosted": True}]}
    )
    trace = "trace/action-0.npy"
    assert server.expect_success().results.read_bytes(trace) == uninterrupted.read_bytes(trace)


@pytest.mark.parametrize(
    ("language", "passed_count", "kinds"),
    [  # The terms follow the order of the trials in docs/check.md.
        ("cpp", 8 + 4 + 2 + 2 + 2 + 2 + 1, ["vector", "vector"]),
        ("go", 2 + 2 + 1 + 1 + 1 + 1 + 1, ["vector"]),
        ("node", 4 + 4 + 2 + 2 + 2 + 2 + 1, ["vector", "bandit"]),
        ("java", 2 + 2 + 1 + 1 + 1 + 1 + 1, ["vector"]),
    ],
)
def test_the_example_passes_check(hannan, request, language, passed_count, kinds):
    check = hannan.start("check", "--no-score", "--", *request.getfixturevalue(language))
    output = check.expect_success(120).stdout
    assert f"{passed_count} trials passed, {41 - passed_count} skipped" in output
    for trial in ("late and lost", "a context"):
        assert re.findall(rf"^ok .*, (\w+), {trial}", output, re.MULTILINE) == kinds


@pytest.mark.parametrize("language", ["cpp", "go", "node", "java"])
def test_the_example_plays_a_tournament_with_errors_and_a_hidden_end(
    hannan, request, tmp_path, language
):
    game = {
        "game": "prisoners_dilemma",
        "feedback": {"reveal_game": True},
        "action_error": 0.1,
        "stop": {"chance": 0.2, "after": 5},
        "rounds": 1000,
    }
    path = tmp_path / "class.yaml"
    path.write_text(json.dumps({"baselines": [{"learner": "uniform"}], "games": [game, game]}))
    check = hannan.start("check", "--tournament", path, "--", *request.getfixturevalue(language))
    assert len(re.findall(r"^ok ", check.expect_success().stdout, re.MULTILINE)) == 4


def test_the_go_agent_opens_with_the_dominant_actions_of_a_revealed_game(hannan, go):
    rows, columns = np.indices([2, 3])
    game = {"normal_form": {"payoffs": [(1 * (rows == 1)).tolist(), (1 * (columns == 2)).tolist()]}}
    players = [{"command": go, "count": 2}]
    match = make_spec(game, players=players, feedback={"reveal_game": True}, rounds=1, replicas=16)
    final = hannan.play_match("run", match).read_final()
    assert final["regret", 0] == final["regret", 1] == [0] * 16


def test_the_node_agent_learns_under_action_errors_in_the_units_of_a_revealed_game(hannan, node):
    game = {"normal_form": {"payoffs": [[[0, 0], [0.001, 0.001]], [[1, 0], [1, 0]]]}}
    match = make_spec(
        game,
        players=[{"command": node}, {"hosted": True}],
        feedback={"kind": "bandit", "reveal_game": True},
        action_error=0.1,
        rounds=400,
        replicas=64,  # So that almost every round has an action error in some replica.
    )
    regret = np.mean(hannan.play_match("run", match).read_final()["regret", 0]) / 0.001
    # Action errors cost T / 10, and the rest is Exp3's bound. Uniform play regrets T / 2.
    assert regret < 40 + (2 * 400 * 2 * np.log(2)) ** 0.5


def test_every_proto_names_its_java_and_go_package():
    options = [
        'option go_package = "hannan/v1;hannanv1";',
        "option java_multiple_files = true;",
        'option java_package = "hannan.v1";',
    ]
    paths = list(ROOT.glob("proto/hannan/v1/*.proto"))
    assert paths
    assert [path.name for path in paths if "\n".join(options) not in path.read_text()] == []


@pytest.fixture
def channel(hannan):
    address = hannan.serve(make_spec()).address
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


def get_field_values(message, field_number):
    """Returns the values of a field of a serialised message, without needing its schema."""
    fields = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    return [field.data for field in fields if field.field_number == field_number]


def call_reflection(channel, field_number, text):
    """The reply to a ServerReflectionRequest with one string field."""
    call = channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    (reply,) = call(
        iter([bytes([field_number << 3 | 2, len(text)]) + text]), timeout=TIMEOUT_SECONDS
    )
    return reply


def test_the_server_answers_health_checks(channel):
    reply = channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=TIMEOUT_SECONDS)
    assert get_field_values(reply, 1) == [1]  # status: SERVING


def test_reflection_lists_the_services(channel):
    # list_services, and its response
    (listing,) = get_field_values(call_reflection(channel, 7, b"*"), 6)
    names = {get_field_values(service, 1)[0] for service in get_field_values(listing, 1)}
    assert {b"hannan.v1.Referee", b"hannan.v1.Control", b"grpc.health.v1.Health"} <= names


def test_reflection_describes_the_protocol(channel):
    # file_containing_symbol
    (files,) = get_field_values(call_reflection(channel, 4, b"hannan.v1.Referee"), 4)
    (service,) = descriptor_pb2.FileDescriptorProto.FromString(
        get_field_values(files, 1)[0]
    ).service
    (play,) = service.method
    assert (play.name, play.input_type) == ("Play", ".hannan.v1.AgentMessage")
    assert play.client_streaming
    assert play.server_streaming
