"""Choices that users may add to. A subclass with a `name` can be chosen, saved and found again by it."""

from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any, ClassVar, Self

from pacore.errors import InputError


class Named:
    name: ClassVar[str]
    _known: ClassVar[dict[str, type[Any]]]

    def __init_subclass__(cls) -> None:
        if Named in cls.__bases__:
            cls._known = {}
        if "name" in vars(cls):
            taken = cls._known.get(cls.name, cls)
            if taken.__module__ != cls.__module__ and taken.__module__.startswith("pacore."):
                raise InputError(f"The name {cls.name!r} is one of pacore's own; choose another.")
            cls._known[cls.name] = cls

    def settings(self) -> dict[str, Any]:
        """The saved form: JSON keywords that make this object again. A dataclass saves its fields."""
        return asdict(self) if is_dataclass(self) else {}

    @classmethod
    def of(cls, choice: Self | str, settings: Mapping[str, Any] | None = None) -> Self:
        """The object itself, or the one with this name and saved form."""
        if isinstance(choice, cls):
            return choice
        kind = cls.__name__.lower()
        if not isinstance(choice, str) or choice not in cls._known:
            raise InputError(
                f"{kind} is {choice!r}; choose one of {', '.join(cls._known)}. A {kind} of your own must be "
                "imported first."
            )
        try:
            made: Self = cls._known[choice](**(settings or {}))
        except TypeError as error:
            raise InputError(
                f"The {kind} {choice!r} lacks its settings ({error}); give it as an object."
            ) from None
        return made
