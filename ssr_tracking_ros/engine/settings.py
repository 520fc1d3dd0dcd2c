"""Frozen, validated settings that describe themselves, for parameters, options and docs."""

from __future__ import annotations

import dataclasses
import difflib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import SettingError

Value = bool | int | float | str
V = TypeVar("V", bool, int, float, str)
S = TypeVar("S", bound="Validated")

_KINDS: dict[type, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "text"),
}


@dataclass(frozen=True)
class SettingSpec:
    name: str
    type: type
    value: Value
    description: str
    minimum: float | None
    maximum: float | None
    choices: tuple[str, ...]

    def checked(self) -> Value:
        """The value as a plain Python one of the setting's type, or a `SettingError`."""
        accepted, words = _KINDS[self.type]
        value: Any = self.value
        if not isinstance(self.value, accepted) or isinstance(self.value, bool) != (self.type is bool):
            raise SettingError(f"{self.name} must be {words}, not {value!r}")
        if self.choices and value not in self.choices:
            raise SettingError(f"{self.name} must be one of {', '.join(self.choices)}, not {value!r}")
        if self.minimum is not None and self.maximum is not None and not self.minimum <= value <= self.maximum:
            raise SettingError(f"{self.name} must be from {self.minimum:g} to {self.maximum:g}, not {value!r}")
        plain: Value = self.type(value)
        return plain


def setting(
    default: V,
    description: str,
    minimum: float | None = None,
    maximum: float | None = None,
    choices: tuple[str, ...] = (),
) -> V:
    """A field of a `Validated` dataclass. Its type is that of the default."""
    metadata = {"description": description, "minimum": minimum, "maximum": maximum, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


def describe(settings: Validated | type[Validated]) -> list[SettingSpec]:
    """Each setting with its current value; for a class, with its default."""
    return [
        SettingSpec(field.name, type(field.default), getattr(settings, field.name), **field.metadata)
        for field in dataclasses.fields(settings)
    ]


def unknown_name(kind: str, name: object, known: Iterable[str]) -> SettingError:
    """The error for a misspelt name, with the nearest valid one."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return SettingError(f"unknown {kind} {name!r}; {advice}")


@dataclass(frozen=True)
class Validated:
    """Base of frozen dataclasses whose fields are all made by `setting`."""

    def __post_init__(self) -> None:
        for spec in describe(self):
            object.__setattr__(self, spec.name, spec.checked())

    def changed(self: S, /, **values: object) -> S:
        """A copy with some values replaced."""
        known = [field.name for field in dataclasses.fields(self)]
        for name in values:
            if name not in known:
                raise unknown_name("setting", name, known)
        return dataclasses.replace(self, **values)
