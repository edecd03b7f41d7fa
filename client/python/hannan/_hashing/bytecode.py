"""Reads a code object in a form that comments, docstrings and line numbers do not change."""

import dis
import inspect
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from types import CodeType

_LAYOUT_OPERATIONS = "NOP", "EXTENDED_ARG"
_LAYOUT_ATTRIBUTES = "__doc__", "__firstlineno__"  # A class body assigns these.


@cache
def normalize_code(code: CodeType) -> list[object]:
    """Returns the parameters, instructions and exception handlers.

    Constants and names are given by value, and jump targets as indices into the instructions,
    because a docstring shifts table indices and byte offsets.
    """
    instructions = _list_instructions(code)
    offsets = [instruction.offset for instruction in instructions]

    def get_operand(instruction: dis.Instruction) -> object:
        if instruction.opcode in dis.hasconst:
            return instruction.argval
        if instruction.opcode in dis.hasname:
            return instruction.argrepr
        if instruction.opcode in dis.hasjump:
            return bisect_left(offsets, instruction.argval)
        return instruction.arg

    handlers = [
        [bisect_left(offsets, offset) for offset in (entry.start, entry.end, entry.target)]
        for entry in dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    ]
    operations = [(instruction.opname, get_operand(instruction)) for instruction in instructions]
    return [list(inspect.getargs(code)), operations, handlers]


@cache
def list_names(code: CodeType) -> list[str]:
    """Returns the global and attribute names in `code`, except special ones such as `__doc__`."""
    names = {name for nested in _walk_code(code) for name in nested.co_names}
    return sorted(name for name in names if not (name.startswith("__") and name.endswith("__")))


@cache
def list_globals(code: CodeType) -> list[str]:
    """Returns the globals that `code` reads. `self.table` does not count as a global `table`."""
    names = {
        instruction.argval
        for nested in _walk_code(code)
        for instruction in _list_instructions(nested)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    return sorted(names)


@cache
def list_imports(code: CodeType) -> list[tuple[str, tuple[str, ...], int]]:
    """Returns the module name, `from` list and level of each import statement in `code`."""
    imports = []
    for nested in _walk_code(code):
        instructions = _list_instructions(nested)
        for index, instruction in enumerate(instructions):
            if instruction.opname == "IMPORT_NAME":
                level, from_list = (load.argval for load in instructions[index - 2 : index])
                names = from_list if isinstance(from_list, tuple) else ()
                imports.append((instruction.argval, names, level))
    return imports


def _list_instructions(code: CodeType) -> list[dis.Instruction]:
    instructions: list[dis.Instruction] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME" and instruction.argval in _LAYOUT_ATTRIBUTES:
            instructions.pop()  # It loaded the assigned constant.
        elif instruction.opname not in _LAYOUT_OPERATIONS:
            instructions.append(instruction)
    return instructions


def _walk_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _walk_code(constant)
