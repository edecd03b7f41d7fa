"""Hashes Python values together with the user's code and the variables that the code uses.

A pickle would not do: it names imported code without reading it, and for a notebook's code it
differs in every kernel. Here comments, docstrings and line numbers do not count.
"""

import copyreg
import hashlib
import importlib.util
import os
import random
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from inspect import ismethod
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from hannan._graphs import is_networkx_graph, is_sparse_matrix
from hannan._hashing import bytecode
from hannan.results import Results

_LIBRARY_DIRECTORIES = tuple(
    os.path.join(os.path.realpath(directory), "")
    for directory in (
        str(Path(__file__).parents[1]),  # The hannan package, even in a source tree.
        sysconfig.get_path("stdlib"),
        site.getusersitepackages(),
        *site.getsitepackages(),
    )
)
_RANDOM_GENERATORS = np.random.Generator, np.random.RandomState, random.Random


class _OpaqueValueError(Exception):
    """A value does not support pickling, so its contents cannot be read."""


def hash_definition(value: object) -> bytes:
    """Hashes `value` and the user's code that it refers to, for comparison across processes."""
    return _Hasher(is_state=False).hash_value(value)


def hash_state(value: object) -> bytes | None:
    """Hashes all that `value` refers to, except random generators, for comparison in this process.

    Returns None if it refers to something unreadable, such as a Python generator or a C++ object.
    """
    try:
        return _Hasher(is_state=True).hash_value(value)
    except _OpaqueValueError, RecursionError:
        return None


class _Hasher:
    def __init__(self, is_state: bool) -> None:
        self._is_state = is_state
        # The current value's containers and all code so far. For a state, every value so far.
        self._visited: dict[int, object] = {}

    def hash_value(self, value: Any) -> bytes:
        if value is None or type(value) in (bool, int, float, complex, str):
            content = ascii(value).encode()
        elif isinstance(value, bytes):
            content = b"bytes " + value
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            content = f"array {value.dtype} {value.shape}".encode() + value.tobytes()
        elif isinstance(value, CodeType):
            return _hash_code(value)
        elif self._is_state and isinstance(value, _RANDOM_GENERATORS):
            content = b"random generator"
        elif id(value) in self._visited:
            content = f"visited {getattr(value, '__name__', '')}".encode()
        else:
            content = self._hash_parts(value)
        return hashlib.sha256(content).digest()

    def _hash_parts(self, value: Any) -> bytes:
        self._visited[id(value)] = value
        try:
            parts = _list_parts(value)
        except _OpaqueValueError:
            if self._is_state:
                raise
            parts = []  # A lock or a file, in a module that the workers import for themselves.
        digests = [self.hash_value(part) for part in parts]
        if not (self._is_state or isinstance(value, FunctionType | type)):
            del self._visited[id(value)]
        if isinstance(value, set | frozenset):
            digests.sort()
        kind = Results if isinstance(value, Results) else type(value)  # In memory or not.
        return kind.__name__.encode() + b"".join(digests)


@cache
def _hash_code(code: CodeType) -> bytes:
    return _Hasher(is_state=False).hash_value(bytecode.normalize_code(code))


def _list_parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    # These two cache derived data in their attributes, so their pickles change when they are used.
    if is_sparse_matrix(value):
        entries = value.tocoo(copy=True)
        entries.sum_duplicates()
        return [entries.shape, entries.data, *entries.coords]
    if is_networkx_graph(value):
        return [value.graph, dict(value.nodes(data=True)), list(value.edges(data=True))]
    if isinstance(value, Mapping):
        return [item for item in value.items() if item[0] != "__doc__"]  # Wrappers copy it.
    if isinstance(value, Results):
        return [value._read_state(player) for player in value._players]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, FunctionType):
        return _list_function_parts(value)
    if isinstance(value, type):
        return _list_class_parts(value)
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, cached_property):
        return [value.func]
    if hasattr(type(value), "__get__") and not ismethod(value) and hasattr(value, "__wrapped__"):
        return [value.__wrapped__]  # Such as a static method, or a function compiled by Numba.
    try:
        reduce = copyreg.dispatch_table.get(type(value))
        reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception as error:  # Each library has its own exception type for this.
        raise _OpaqueValueError from error
    if isinstance(reduced, str):
        return [reduced]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _list_function_parts(function: FunctionType) -> list[Any]:
    closure = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    code, scope = function.__code__, function.__globals__
    if _is_installed(scope.get("__name__")):
        return [function.__name__, closure]
    names = [name for name in bytecode.list_globals(code) if name in scope]
    used = {name: _read_global(scope, name) for name in names}
    candidates = [*used.values(), *closure, *_import_user_modules(function)]
    modules = [value for value in candidates if isinstance(value, ModuleType)]
    for module in modules:  # The list grows, for package.module.name.
        if _is_installed(module.__name__):
            continue
        for name in bytecode.list_names(code):
            with suppress(AttributeError, ImportError):
                member = used[f"{module.__name__}.{name}"] = getattr(module, name)
                if isinstance(member, ModuleType) and member not in modules:
                    modules.append(member)
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [code, defaults, closure, used, vars(function)]


def _read_global(scope: dict[str, Any], name: str) -> Any:
    """Reads a global as the interpreter does, which replaces a `lazy import` with its value.

    The replacement also lets cloudpickle send the function to a worker.
    """
    if sys.version_info >= (3, 15):
        from types import LazyImportType

        if isinstance(scope[name], LazyImportType):
            with suppress(ImportError):
                scope[name] = scope[name].resolve()
    return scope[name]


def _import_user_modules(function: FunctionType) -> Iterator[ModuleType]:
    """Runs the import statements in `function`, except those of installed packages."""
    for name, from_list, level in bytecode.list_imports(function.__code__):
        if level or not _is_installed(name.partition(".")[0]):
            with suppress(ImportError):
                yield __import__(name, function.__globals__, None, from_list, level)


def _list_class_parts(cls: type) -> list[Any]:
    if _is_installed(cls.__module__):
        return [cls.__qualname__]
    members = [
        (name, member)
        for name, member in sorted(vars(cls).items())
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        if name != "__annotate_func__"  # Its closure holds the class's docstring and line number.
    ]
    return [cls.__bases__, members]


@cache
def _is_installed(module_name: str | None) -> bool:
    """Whether it is part of Python or of an installed package, whose names stand for its code."""
    if not module_name or module_name == "__main__":
        return False
    if module_name in sys.builtin_module_names:
        return True
    paths: list[str | None]
    if module := sys.modules.get(module_name):
        paths = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
    elif module_name.isidentifier() and (spec := importlib.util.find_spec(module_name)):
        if spec.origin == "frozen":
            return True
        paths = [spec.origin, *(spec.submodule_search_locations or ())]
    else:
        return False
    return any(path and os.path.realpath(path).startswith(_LIBRARY_DIRECTORIES) for path in paths)
