"""Holds an API key, and keeps it out of every repr, pickle and fingerprint."""

import os
from typing import Any, Self

from hannan.errors import HannanError

# A shorter key is a placeholder such as "none", which may also be a word of a reply.
_MIN_SECRET_LENGTH = 8


class ApiKey:
    """A key that was passed as an argument, or else the name of its environment variable."""

    def __init__(self, value: str | None, variable: str, is_argument: bool = False) -> None:
        self._value = value
        self._variable = variable
        self._is_argument = is_argument or bool(value)

    def read_value(self) -> str:
        """Returns a placeholder if there is no key, because the client requires one."""
        if self._is_argument and not self._value:
            raise HannanError(
                "this LanguageModelAgent was pickled, as in a sweep, and a pickle never holds "
                f"`api_key`; omit that argument and set the environment variable {self._variable}"
            )
        value = (self._value or os.environ.get(self._variable, "")).strip()
        if not (value.isascii() and value.isprintable()):
            source = "api_key" if self._is_argument else self._variable
            raise HannanError(f"{source}: expected only printable ASCII characters")
        return value or "none"

    def redact(self, text: str) -> str:
        value = self.read_value()
        return text.replace(value, "[API key]") if len(value) >= _MIN_SECRET_LENGTH else text

    def __reduce__(self) -> tuple[Any, ...]:
        return ApiKey, (None, self._variable, self._is_argument)

    def __deepcopy__(self, memo: object) -> Self:
        return self
