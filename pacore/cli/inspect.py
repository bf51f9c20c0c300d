"""pacore inspect."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pacore.cli.groups import grouped
from pacore.cli.output import JsonOption, OutOption, emit, keep_inputs, writable
from pacore.cli.reading import MeterOptions
from pacore.errors import InputError, check_choice
from pacore.files import ReadOptions
from pacore.files.options import METER_ROLES, ROLES
from pacore.saving import write_atomically
from pacore.wording import printable

if TYPE_CHECKING:
    from pacore.files import Readings

commands = typer.Typer()


@dataclass(frozen=True)
class Inspection:
    """What a file gives in each role, or under "" in any."""

    read: dict[str, dict[str, Any]]
    refused: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "read": [{"role": role or None} | own for role, own in self.read.items()],
            "refused": self.refused,
        }

    def __str__(self) -> str:
        from pacore.files import account_text

        said = {role: account_text(own, most=50) for role, own in self.read.items()}
        said |= {role: f"not read. {printable(cause)}" for role, cause in self.refused.items()}
        return "\n".join(f"As --{role}, {text}" if role else text for role, text in said.items())


@commands.command()
@grouped
def inspect(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A meter file, a folder of exports, or a price file.")
    ],
    options: MeterOptions,
    role: Annotated[
        str | None,
        typer.Option("--role", metavar="ROLE", help="What the file is for, such as load, pv or buy."),
    ] = None,
    members: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read only those in this table's column member.")
    ] = None,
    write_layout: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", callback=writable, help="Save the layout, to edit it.")
    ] = None,
    as_json: JsonOption = False,
    out: OutOption = None,
) -> None:
    """Show what pacore reads from a meter or price file, and what it leaves out."""
    keep_inputs([file, members, options.layout], [out, write_layout])
    if role is not None:
        check_choice("--role", role, ROLES)
    from pacore.files import account, read_table, to_toml

    names = None if members is None else read_table(members, names=["member"]).labels("member")[0]
    read, refused = _in_each_role(file, options, role, names)
    if write_layout is not None:
        if file.is_dir():
            raise InputError(f"{file} is a folder; --write-layout takes one of its files.")
        write_atomically(
            write_layout, to_toml({role or None: own.provenance[0].layout for role, own in read.items()})
        )
    emit(Inspection({role: account(own) for role, own in read.items()}, refused), as_json, out)


def _in_each_role(
    file: Path, options: ReadOptions, role: str | None, members: tuple[str, ...] | None
) -> tuple[dict[str, "Readings"], dict[str, str]]:
    """The readings by role, and why other roles were refused. Without a role, the usual ones are tried."""
    from pacore.files import Readings, holds_prices, read_meters, read_prices

    prices = holds_prices(file, options.for_role(None)) if role is None else role not in METER_ROLES
    read, refused = {}, {}
    for each in [role] if role else ["buy", "sell"] if prices else ["load", "pv"]:
        try:
            found = (read_prices if prices else read_meters)(file, options, each, members=members)
            assert isinstance(found, Readings)  # a path is no number
            read[each] = found
        except InputError as error:
            refused[each] = str(error)
    if not read:
        raise InputError(next(iter(refused.values())))
    first, *others = read.values()
    return {"": first} if others and others[0].provenance == first.provenance else read, refused
