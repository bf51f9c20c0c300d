"""Reading users' files into plain arrays. Other packages import from here, not from the folders below.

**Any table.** `read_table(path, options, names)` gives a `Table`; `names` are the column names that the
caller knows. `table.find("joined")` is a column's position or None, and `table.require` insists on it.
`text`, `labels`, `numbers`, `integers`, `matrix` and `times` give a column's cells, and `blank` marks the
empty ones, so `table.take(~table.blank(j)).times(j)` reads a column of optional dates.
`table.error(row, column, problem)` is an error that names the file, the line and the cell.
`name_key` is equal for two spellings of one name.

**Meters.** `read_meters(path, options, role)` gives `Readings`. With `members=`, only those members are
read, whatever else the file holds. Those whom the file lacks are absent from the result.

**Prices.** `read_prices(number_or_path, options, role)` gives a number or `Readings` of one column. With
`members=`, the file may instead hold one series for each of them. Then the result is `per_member`, and
`join_intervals` gives its prices as (intervals, members).

**What was read.** `account(readings)` is JSON that says what came from the files and what was left out,
and `account_text` puts it in words.

**Games.** `read_samples`, `read_values` and `read_allocation`.

Names load on first use, so that quick commands stay quick.
"""

from pacore.lazy import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
