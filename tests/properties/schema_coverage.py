"""Lists the fields and enum values of the spec's schema, and those that a spec uses."""

import subprocess
import sys

from google.protobuf import descriptor_pb2, descriptor_pool

from e2e.support import ROOT

PACKAGE = "hannan.v1."


def load_spec_descriptor(directory):
    compiled = directory / "spec.binpb"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
    options = ["--include_imports", f"--descriptor_set_out={compiled}"]
    subprocess.run([*protoc, *options, "hannan/v1/spec.proto"], check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file:
        pool.Add(file)
    return pool.FindMessageTypeByName(f"{PACKAGE}Spec")


def get_name(descriptor):
    return descriptor.full_name.removeprefix(PACKAGE)


def get_nested_message(field):
    """Returns None for a scalar and for a well-known type such as ListValue."""
    message = field.message_type
    return message if message and message.full_name.startswith(PACKAGE) else None


def list_schema_names(message, exempt_names, names=None):
    """Returns names such as "Hedge.step" and "Classic.shapley", and skips inside `exempt_names`."""
    names = set() if names is None else names
    for field in message.fields:
        if (name := get_name(field)) in names:
            continue
        names.add(name)
        if name in exempt_names:
            continue
        if nested := get_nested_message(field):
            list_schema_names(nested, exempt_names, names)
        elif enum := field.enum_type:
            prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
            words = [value.name.removeprefix(prefix).lower() for value in enum.values[1:]]
            names.update(f"{get_name(enum)}.{word}" for word in words)
    return names


def list_used_names(message, value):
    """Yields the names in `value`, a message as it is written in a spec."""
    if isinstance(value, str):  # A choice without parameters, or a classic game.
        value = {value: {}} if value in message.fields_by_name else {"classic": value}
    for key, content in value.items():
        field = message.fields_by_name[key]
        yield get_name(field)
        for item in content if field.is_repeated else [content]:
            if nested := get_nested_message(field):
                yield from list_used_names(nested, item)
            elif field.enum_type:
                yield f"{get_name(field.enum_type)}.{item}"
