"""Random specs give the same, correct results however they are executed, or are refused.

docs/contributing.md describes the environment variables, and how a new feature joins this test.
"""

import os
import re
import shutil
import tempfile

import pytest

import hannan
from e2e.support import BINARY
from properties import executions, group_checks, json_lines, schema_coverage
from properties.agreement_checks import check_same_files, check_same_replicas, check_same_results
from properties.correctness_checks import check_against_reference, check_metrics_present
from properties.executions import SPEC_FILE, CommandError, execute_command, simulate_in_python
from properties.group_agent import check_group_agent
from properties.sampling import Sampler
from properties.spec_generator import SOURCE_DIRECTORY, generate_case, list_trace_names

SEED = int(os.environ.get("HANNAN_PROPERTY_SEED", "0"))
FIRST_INDEX = int(os.environ.get("HANNAN_PROPERTY_FIRST", "0"))
CASE_COUNT = int(os.environ.get("HANNAN_PROPERTY_COUNT", "106"))
MAX_REFUSAL_COUNT = 4 + 0.03 * CASE_COUNT
COVERAGE_CASE_COUNT = 1000

EXEMPT_NAMES = {
    "Spec.version": "test_version_1_results.py opens the fixtures of earlier versions",
    "Spec.sweep": "a sweep is many matches, which test_sweep.py compares with single ones",
    "NormalForm.by_player": "it only skips an input check, which test_notebooks.py covers",
    "PlayerSpec.command": "`simulate` refuses a seat without a built-in learner",
    "PlayerSpec.protocol": "check_json_lines_execution adds it to a drawn spec",
    "PlayerSpec.external": "`simulate` refuses a seat without a built-in learner",
    "PlayerSpec.human": "`simulate` refuses a seat without a built-in learner",
    "Mechanism.command": "the drawn mechanisms are Python objects in the test's process",
}


@pytest.fixture(scope="module")
def refusals():
    """Collects refusal messages, and fails if the refused specs are more than a small share."""
    messages = []
    yield messages
    assert len(messages) <= MAX_REFUSAL_COUNT, f"{len(messages)} of {CASE_COUNT} specs were refused"


@pytest.fixture
def case_directory(index, tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.getbasetemp() / f"case-{index}"
    directory.mkdir()
    monkeypatch.chdir(directory)
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    monkeypatch.setenv("HANNAN_BINARY", str(BINARY))
    return directory


def simulate_baseline(case, rng):
    """Uses the program, so that a crash or a sanitizer's report fails only this case."""
    if case.game.create_mechanism:
        return simulate_in_python("simulate", case, case.spec)
    environment = rng.draw_subset({"HANNAN_SIMD": "baseline"}, 0.25)
    arguments = "simulate", SPEC_FILE, f"--threads={rng.choice([2, 3])}"
    return execute_command("simulate", *arguments, environment=environment)


def check_refusal(case, error):
    """The message names a field and a reason, Python gives the same one, and nothing is played."""
    assert not os.path.exists("simulate/summary.json"), f"the match failed during play: {error}"
    with pytest.raises(hannan.HannanError) as python_error:
        simulate_in_python("python", case, case.spec)
    match = re.search(
        r"\b(game|feedback|players|metrics|target|trace)\S*: .+", str(python_error.value)
    )
    assert match, f"the refusal names no field: {python_error.value}"
    if isinstance(error, CommandError):
        assert error.exit_code == 1
        assert match[0] in error.stderr
    return match[0]


def check_groups(case, spec, traced, rng):
    """Compares `traced` with its ungrouped match, and that match with the reference."""
    ungrouped_case = group_checks.create_ungrouped_case(case, spec, traced)
    if source_spec := ungrouped_case.source_spec:
        simulate_in_python(group_checks.UNGROUPED_SOURCE_DIRECTORY, case, source_spec)
    ungrouped = simulate_in_python("ungrouped", case, ungrouped_case.spec, threads=1)
    check_metrics_present(ungrouped_case, ungrouped)
    check_against_reference(ungrouped_case, ungrouped, rng)
    group_checks.check_same_players(case, traced, ungrouped)
    check_group_agent(case, spec, traced, rng)


def check_python_executions(case, baseline, rng):
    """Changes the thread count, the trace, the grouping, the batch size and the game's code."""
    is_in_memory = rng.draw_boolean()
    python = simulate_in_python("python", case, case.spec, threads=1, is_in_memory=is_in_memory)
    check_same_results(python, baseline)

    trace = sorted({*case.spec.get("trace", []), *list_trace_names(case.game)})
    spec = case.spec | {"trace": trace, "report": False}
    traced = simulate_in_python("traced", case, spec, threads=2)
    check_same_results(traced, baseline, optional_prefix="trace/")
    if traced.has_groups:
        check_groups(case, spec, traced, rng)
    else:
        check_metrics_present(case, baseline)
        check_against_reference(case, traced, rng)
        if {"network", "population"} & set(case.game.spec):
            group_checks.check_player_arrays(case, traced, traced)

    replicas = rng.choice([count for count in (1, 4, 11, 19) if count != spec["replicas"]])
    resized = simulate_in_python("resized", case, spec | {"replicas": replicas}, threads=1)
    check_same_replicas(resized, traced)

    if case.game.twin_spec:
        feedback = {"kind": case.game.default_feedback_kind} | spec.get("feedback", {})
        twin = simulate_in_python(
            "twin", case, spec | {"game": case.game.twin_spec, "feedback": feedback}
        )
        check_same_files(twin, traced, [name for name in traced.files if name.endswith(".npy")])


def check_networked_executions(case, baseline, rng):
    """Runs the match over gRPC, replays it, and resumes an interrupted copy."""
    is_hosted = rng.draw_boolean(0.15)
    networked = executions.run_over_grpc("run", case, is_hosted)
    check_same_results(networked, baseline)

    has_journal = case.spec.get("journal", True)  # Without one, only `simulate` can be replayed.
    if has_journal or not case.game.create_mechanism:
        is_networked = case.game.create_mechanism or (has_journal and rng.draw_boolean(0.8))
        replayed = execute_command("replay", "replay", "run" if is_networked else "simulate")
        check_same_results(replayed, baseline)
    if has_journal:
        executions.create_interrupted_copy("resume", networked, rng)
        check_same_results(executions.run_over_grpc("resume", case, is_hosted), baseline)


def check_json_lines_execution(case, rng):
    """Gives one seat to an agent that reacts to every number that it receives."""
    seat = rng.randrange(len(case.learner_names))
    try:
        expected = json_lines.play_in_process("digest", case, seat)
    except hannan.HannanError:  # Some metrics and stopping rules need a built-in learner.
        assert not os.path.exists("digest/summary.json")
        with pytest.raises(hannan.HannanError):
            json_lines.play_over_json_lines("jsonl", case, seat)
    else:
        check_same_results(json_lines.play_over_json_lines("jsonl", case, seat), expected)


@pytest.mark.parametrize("index", range(FIRST_INDEX, FIRST_INDEX + CASE_COUNT))
def test_executions_agree_with_each_other_and_with_the_reference(index, case_directory, refusals):
    case, rng = generate_case(SEED, index), Sampler(f"{SEED}/executions/{index}")
    print(f"Case {index} of seed {SEED}, in {case_directory}\n{case.describe()}")
    executions.write_inputs(case)
    try:
        if case.source_spec:
            simulate_in_python(SOURCE_DIRECTORY, case, case.source_spec)
        baseline = simulate_baseline(case, rng)
    except (CommandError, hannan.HannanError) as error:
        refusals.append(check_refusal(case, error))
        shutil.rmtree(case_directory)
        pytest.skip(f"refused: {refusals[-1]}")
    assert baseline.summary["status"] == "complete"
    assert (baseline.directory / "report.html").exists() == case.spec["report"]
    group_checks.check_seats(case, baseline)
    check_python_executions(case, baseline, rng)
    check_networked_executions(case, baseline, rng)
    if index % 2 == 0:
        check_json_lines_execution(case, rng)
    shutil.rmtree(case_directory)  # A failed case keeps its directory.


def test_every_field_and_enum_value_of_the_spec_is_drawn_or_exempt(tmp_path):
    descriptor = schema_coverage.load_spec_descriptor(tmp_path)
    used_names = set()
    for index in range(COVERAGE_CASE_COUNT):
        case = generate_case(0, index)
        spec = case.spec
        if case.game.create_mechanism:
            spec = spec | {"game": case.game.create_mechanism().spec()}
        used_names.update(schema_coverage.list_used_names(descriptor, spec))
    unused_names = schema_coverage.list_schema_names(descriptor, EXEMPT_NAMES) - used_names
    assert unused_names == EXEMPT_NAMES.keys()
