"""What was read from a file, to show on every run and to save with the result."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pacore.errors import listing
from pacore.files.meters.layout import column
from pacore.files.meters.reader import Cells
from pacore.files.meters.readings import Provenance, Readings, as_seconds, duration, spoken
from pacore.files.meters.units import Units
from pacore.wording import printable


def provenance(cells: Cells, units: Units, prices: bool = False) -> Provenance:
    table, layout = cells.table, cells.layout
    refs = (
        *layout.time,
        *layout.end,
        layout.period,
        layout.member,
        layout.sum_over,
        *layout.where,
        *layout.zero_where,
    )
    used = {column(table, ref) for ref in refs if ref is not None} | {*cells.columns, units.column}
    titles = [
        title or f"column {j + 1}"
        for j, title in enumerate(table.header)
        if j not in used and title != "block" and (title or not table.blank(j).all())
    ]
    left_out = [
        f"{title} ({layout.left_out[title]})" if title in layout.left_out else title for title in titles
    ]
    read = () if layout.members else tuple(table.header[j] or f"column {j + 1}" for j in cells.columns)
    read = tuple(f"under {title}" for title in layout.where["block"]) if "block" in layout.where else read
    return Provenance(layout, read, tuple(units.written), units.assumed, (*left_out, *cells.skipped), prices)


def account(readings: Readings) -> dict[str, Any]:
    """JSON for readings that came from files. docs/file-formats.md describes the fields."""
    files, known = readings.provenance, readings.values[~np.isnan(readings.values)]

    def every(name: str) -> list[str]:
        return list(dict.fromkeys(item for file in files for item in getattr(file, name)))

    prices = any(file.prices for file in files)
    return {
        "file": Path(readings.source).name,
        "layouts": list(dict.fromkeys(Path(file.layout.name).name or "inferred" for file in files)),
        "members": list(readings.members) if readings.per_member or not prices else [],
        "intervals": len(readings.starts),
        "interval_seconds": readings.seconds,
        "first_start": str(readings.clock[0]),
        "last_start": str(readings.clock[-1]),
        "stamps": sorted({file.layout.stamps or "start" for file in files}),
        "blanks": readings.values.size - known.size,
        "mean_per_kwh" if prices else "total_kwh": float(
            f"{known.sum() / (max(known.size, 1) if prices else 1):.12g}"
        ),
        "columns": every("columns"),
        "units": every("units"),
        "unit_assumed": any(file.assumed for file in files),
        "left_out": every("left_out"),
        "holds": readings.holds,
    }


def account_text(read: Mapping[str, Any], most: int = 4) -> str:
    """A line on what was read, and one on all that was left out. `most` members are named."""
    members, units = read["members"], ", ".join(read["units"])
    first, last = (
        spoken(as_seconds(np.array(read[key], "datetime64[s]")).item())
        for key in ("first_start", "last_start")
    )
    said = (
        [f"{len(members)} member{'' if len(members) == 1 else 's'} ({listing(members, most)})"]
        if members
        else []
    )
    span = f"{read['intervals']:,} intervals of {duration(read['interval_seconds'])}"
    said.append(
        {
            "once": f"{span} from {first} to {last}",
            "every day": f"{span}, for every day",
            "until the next": f"{read['intervals']:,} prices from {first}, each until the next",
        }[read["holds"]]
    )
    if "total_kwh" in read:
        said.append(f"{read['total_kwh']:,.{1 if abs(read['total_kwh']) >= 100 else 3}f} kWh in all")
    else:
        said.append(f"{read['mean_per_kwh']:.4g} per kWh on average")
        units = ", ".join(unit if unit.startswith("ct") else f"per {unit}" for unit in read["units"])
    if read["blanks"]:
        said.append(f"{read['blanks']:,} blank")
    how = [f"unit {units}" + (" (assumed)" if read["unit_assumed"] else "")]
    if read["columns"]:
        how.append(f"column {listing(read['columns'], most)}")
    if "end" in read["stamps"]:
        how.append("stamps mark ends" if len(read["stamps"]) == 1 else "some stamps mark ends")
    if read["layouts"] != ["inferred"]:
        how.append(f"layout {listing(read['layouts'], most)}")
    lines = [f"{read['file']}: {', '.join(said)}; {'; '.join(how)}."]
    if read["left_out"]:
        lines.append(f"  Left out: {'; '.join(read['left_out'])}.")
    return "\n".join(map(printable, lines))
