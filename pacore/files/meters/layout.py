"""A layout says how to read a file. Profiles are the layouts of known exports. Both are kept as TOML."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pacore.errors import InputError, check_choice, listing
from pacore.files.meters.vocabulary import split_unit
from pacore.files.names import header_key, name_key, words
from pacore.files.options import PRICE_UNITS, ROLES, UNITS
from pacore.files.tables.source import decode, load
from pacore.files.tables.table import Table

# A column's name, or its position from 1.
Ref = str | int
Document = dict[str, Any]


@dataclass(frozen=True)
class Layout:
    """What is left empty is inferred. docs/layouts.md describes each field."""

    name: str = ""
    header: tuple[str, ...] = ()  # the names by which the export is recognised
    optional: tuple[str, ...] = ()  # a profile's header may have these too, and no others
    header_row: int | None = None
    across: bool = False  # whether a day's intervals are numbered across the columns
    time: tuple[Ref, ...] = ()  # one column, or those of the date and the time of day
    end: tuple[Ref, ...] = ()
    period: Ref | None = None  # the column that numbers each day's intervals
    format: str | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    stamps: Literal["start", "end", "within"] | None = None
    zone: str | None = None
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)
    sum_over: str | None = None  # rows that differ only in this column are summed
    zero_where: dict[str, tuple[str, ...]] = field(default_factory=dict)  # here a blank means 0
    member: Ref | None = None
    members: dict[str, Ref] = field(default_factory=dict)
    values: tuple[Ref, ...] = ()  # summed
    unit: str | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # columns, with the reasons


@dataclass(frozen=True)
class Request:
    """What a file is read for."""

    role: str | None = None
    members: tuple[str, ...] | None = None
    alone: bool = False  # whether it is one member's export in a folder
    prices: bool = False


def column(table: Table, ref: Ref) -> int:
    if isinstance(ref, int) and 1 <= ref <= len(table.header):
        return ref - 1
    if table.header.count(str(ref)) == 1:
        return table.header.index(str(ref))
    return table.require(str(ref))


def reference(table: Table, j: int) -> Ref:
    return table.header[j] if table.header[j] and table.header.count(table.header[j]) == 1 else j + 1


def matching(wanted: str, texts: Mapping[int, str]) -> list[int]:
    """The texts that are `wanted`, or failing that hold its words in a row."""
    phrase = f" {' '.join(words(wanted))} "
    exact = [k for k, text in texts.items() if name_key(text) == name_key(wanted)]
    exact = exact or [k for k, text in texts.items() if header_key(text) == header_key(wanted) != ""]
    return exact or [k for k, text in texts.items() if phrase in f" {' '.join(words(text))} "]


@cache
def profiles() -> list[Document]:
    return list(tomllib.loads((files(__package__) / "profiles.toml").read_text("utf-8"))["profile"])


def for_role(document: Document, role: str | None) -> Layout:
    """A document's common fields, with those of its table for `role`."""
    own = document.get({"actual": "pv", "plant": "pv"}.get(role or "", ""), {}) | document.get(role or "", {})
    given = {key: value for key, value in document.items() if key not in ROLES} | own
    for key in given.keys() & {"header", "optional", "time", "end", "values"}:
        given[key] = _several(given[key])
    for key in given.keys() & {"where", "zero_where"}:
        given[key] = {name: tuple(map(str, _several(cells))) for name, cells in given[key].items()}
    if isinstance(given.get("members"), list):
        given["members"] = {split_unit(str(name))[0]: name for name in given["members"]}
    return Layout(**given)


def _several(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def load_layout(path: str, role: str | None) -> Layout:
    from pydantic import TypeAdapter, ValidationError

    known = [each.name for each in fields(Layout)]
    try:
        document = tomllib.loads(decode(Path(path), load(Path(path))[:]))
        keys = [key for name, part in document.items() for key in (part if name in ROLES else [name])]
        if unknown := [key for key in keys if key not in known]:
            raise InputError(f"{path} has the unknown field {unknown[0]}; use {listing(known, 20)}.")
        layout = TypeAdapter(Layout).validate_python(asdict(for_role(document | {"name": path}, role)))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}, field {first['loc'][0]}: {first['msg']}; correct it.") from None
    except (tomllib.TOMLDecodeError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not a layout ({error}); start from `pacore inspect --write-layout`."
        ) from None
    check_choice(f"{path}: unit", layout.unit or "kWh", dict.fromkeys(UNITS + PRICE_UNITS))
    return layout


def to_toml(layouts: Mapping[str | None, Layout]) -> str:
    """One file's layouts by role. The choice of values holds for its role alone."""
    given = {
        role: {k: v for k, v in asdict(each).items() if v and k not in ("name", "optional")}
        for role, each in layouts.items()
    }
    common = {
        key: value
        for key, value in next(iter(given.values())).items()
        if all(
            own.get(key) == value and (role is None or key not in ("values", "where"))
            for role, own in given.items()
        )
    }
    lines = [f"{key} = {_toml(value)}" for key, value in common.items()]
    for role, own in given.items():
        if rest := [f"{key} = {_toml(value)}" for key, value in own.items() if key not in common]:
            lines += ["", f"[{role}]", *rest]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
