"""A package's public names: listed once, in its __init__.pyi, and imported on first use."""

import inspect
from collections.abc import Callable
from typing import Any

import lazy_loader


def public_names(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """The package's `__getattr__`, `__dir__` and `__all__`. Quick commands then start quickly."""
    load, listed, names = lazy_loader.attach_stub(package, file)

    def load_for_users(name: str) -> Any:
        found = load(name)
        members = inspect.getmembers_static(found) if inspect.isclass(found) else [(name, found)]
        for _, member in members:
            _hide_types_from_help(getattr(member, "__func__", member))
        return found

    return load_for_users, listed, names


def _hide_types_from_help(function: Any) -> None:
    """help() spells out every alias, and one ArrayLike fills four lines. Type checkers still see them."""
    if inspect.isfunction(function) and function.__module__.startswith("pacore."):
        signature = inspect.signature(function)
        bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        vars(function)["__signature__"] = inspect.Signature(bare)
