"""Checks that two executions of a spec have the same results, bit for bit."""

import io
import itertools

import numpy as np

# These summary.json fields describe the execution and not the match.
EXECUTION_FIELDS = {"play_seconds", "simulated", "file_bytes", "incidents"}


def describe_difference(name, actual, expected):
    if name.endswith(".csv"):
        lines = itertools.zip_longest(actual.decode().splitlines(), expected.decode().splitlines())
        line, expected_line = next(pair for pair in lines if pair[0] != pair[1])
        return f"{name} has {line!r}, expected {expected_line!r}"
    arrays = np.load(io.BytesIO(actual)), np.load(io.BytesIO(expected))
    if arrays[0].dtype == arrays[1].dtype and (fields := arrays[0].dtype.names):
        field = next(f for f in fields if arrays[0][f].tobytes() != arrays[1][f].tobytes())
        name, arrays = f"{name}, field {field!r},", [array[field] for array in arrays]
    return f"{name} has\n{arrays[0]}\nexpected\n{arrays[1]}"


def remove_execution_fields(value):
    if isinstance(value, list):
        return [remove_execution_fields(item) for item in value]
    if isinstance(value, dict):
        return {
            key: remove_execution_fields(item)
            for key, item in value.items()
            if key not in EXECUTION_FIELDS
        }
    return value


def check_same_files(actual, expected, names):
    for name in names:
        label = f"{actual.directory.name} differs from {expected.directory.name}"
        if name not in actual.files or name not in expected.files:
            raise AssertionError(f"{label}: only one of them has {name}")
        if actual.files[name] != expected.files[name]:
            difference = describe_difference(name, actual.files[name], expected.files[name])
            raise AssertionError(f"{label}: {difference}")


def check_same_results(actual, expected, optional_prefix=()):
    """Compares every file and the summary.

    A file whose name starts with `optional_prefix` is compared only if both matches have it.
    """
    names = [
        name
        for name in actual.files | expected.files
        if not name.startswith(optional_prefix) or (name in actual.files and name in expected.files)
    ]
    check_same_files(actual, expected, names)
    assert remove_execution_fields(actual.summary) == remove_execution_fields(expected.summary)


def load_first_replicas(results, name, round_count, replica_count):
    array = results.load_array(name)
    if name.startswith("trace/"):
        return array[:round_count, :replica_count]
    if name.startswith("state/"):  # A group has a record for each member and replica.
        return array.reshape(-1, results.summary["replicas"])[:, :replica_count]
    return array[:replica_count]


def check_same_replicas(actual, expected):
    """The replicas that both matches have are equal in final.csv and in every array."""
    count = min(actual.summary["replicas"], expected.summary["replicas"])
    # With `stable_for`, the larger batch may play on after these replicas have stopped.
    rounds = min(actual.summary["rounds_played"], expected.summary["rounds_played"])
    label = f"with {actual.summary['replicas']} replicas"
    absent = np.full(count, np.nan)
    for key in actual.final | expected.final:
        values = [results.final.get(key, absent)[:count] for results in (actual, expected)]
        assert np.array_equal(*values, equal_nan=True), f"{key} differs {label}"
    assert actual.files.keys() == expected.files.keys()
    for name in actual.files:
        if name.endswith(".npy"):
            arrays = [load_first_replicas(each, name, rounds, count) for each in (actual, expected)]
            is_equal = arrays[0].tobytes() == arrays[1].tobytes()
            assert is_equal, f"{name} differs {label}:\n{arrays[0]}\nexpected\n{arrays[1]}"
