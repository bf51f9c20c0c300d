"""Options that several commands share, declared once as the parameters of a function or dataclass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


@dataclass(frozen=True)
class Group:
    """`x: Annotated[T, Group(make)]` offers the options of `make`, and passes what it returns as `x`."""

    make: Callable[..., object]


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer must see it, with each group's options in the group's place."""
    options: list[Parameter] = []
    groups = {}
    for name, parameter in signature(command).parameters.items():
        note = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(note, Group):
            groups[name] = note.make
            options += signature(note.make).parameters.values()
        else:
            options.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, make in groups.items():
            given[name] = make(**{option: given.pop(option) for option in signature(make).parameters})
        command(**given)

    flat = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in options]
    run.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run
