"""Which columns of a meter or price file hold its values."""

import re
from collections.abc import Collection

from pacore.errors import InputError
from pacore.files.meters import headers
from pacore.files.names import header_key
from pacore.files.tables.table import Table


def value_columns(table: Table, taken: Collection[int], *, remarks: bool = False) -> list[int]:
    """The named columns that hold numbers or nothing. `remarks` keeps those named like a remark or an id."""
    columns = []
    for j, title in enumerate(table.header):
        if j in taken:
            continue
        if not title:
            if j:
                raise InputError(
                    f"{table.path}: column {table.titles([j])} has no name; name it or remove it."
                )
        elif _names_column(table, j) or not (_is_prose(table, j) or (not remarks and _is_label(table, j))):
            columns.append(j)
    if not columns:
        raise InputError(f"{table.path} has no column of numbers among {table.titles()}; add one.")
    return columns


def has_fractions(table: Table, j: int) -> bool:
    """Readings have them, and meter numbers do not."""
    return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in table.head(j))


def _is_label(table: Table, j: int) -> bool:
    is_id = table.keys[j] in headers.METER_IDS and not has_fractions(table, j)
    return is_id or headers.is_only_remark(table.header[j])


def _is_prose(table: Table, j: int) -> bool:
    """Words among numbers are an error to report, while a column of words alone is a remark."""
    if table.kind(j) != "text":
        return False
    return headers.is_remark(table.header[j]) or not table.strings(j).str.contains(r"^\W*[0-9]|^#").any()


def _names_column(table: Table, j: int) -> bool:
    spellings = table.keys[j], header_key(headers.split_unit(table.header[j])[0])
    return table.options.column is not None and header_key(table.options.column) in spellings


def chosen_column(table: Table, columns: list[int]) -> int | None:
    """The column that --column names. The option serves all of a command's files, so it may name none."""
    named = [j for j in columns if _names_column(table, j)]
    if len(named) > 1:
        raise InputError(
            f"{table.path}: --column fits {table.titles(named)}; give the whole name, or rename one."
        )
    return named[0] if named else None


def single_column(table: Table, columns: list[int], role: str | None, *, sure: bool = True) -> int:
    """The one column to read, by --column or by the file's role. Unless `sure`, columns may be members."""
    if (chosen := chosen_column(table, columns)) is not None:
        return chosen
    meaning = {j: headers.quantity(table.header[j]) for j in columns}
    columns = [j for j in columns if meaning[j] != "register"] or columns
    filled = [j for j in columns if table.kind(j) != "blank"] or columns
    wanted = headers.quantities_for(role)
    fitting = [j for j in filled if meaning[j] in wanted]
    lacks = "" if table.options.column is None else f", and none named {table.options.column}"
    strangers = [j for j in filled if meaning[j] is None and not headers.is_remark(table.header[j])]
    if len(fitting) == 1 and not lacks and (sure or not strangers):
        return fitting[0]
    if len(filled) > 1:
        raise several_columns(table, filled, lacks, maybe_members=not sure)
    if wanted and meaning[filled[0]] in {
        "load": ("pv",),
        "pv": ("load",),
        "buy": ("sell",),
        "sell": ("buy",),
    }.get(wanted[0], ()):
        raise InputError(
            f"{table.path} is given as --{role}, but its only values are {table.titles(filled)}; give "
            f'another file, or confirm with --column "{role}={table.header[filled[0]]}".'
        )
    return filled[0]


def several_columns(
    table: Table, columns: list[int], lacks: str = "", *, maybe_members: bool = True
) -> InputError:
    measured = [j for j in columns if headers.quantity(table.header[j]) is not None]
    wide = maybe_members and 0 < len(measured) < len(columns) - 1
    hint = f" If each column is a member, rename or remove {table.titles(measured)}." if wide else ""
    return InputError(
        f"{table.path} has several value columns ({table.titles(columns)}){lacks}; choose one with "
        f"--column.{hint}"
    )
