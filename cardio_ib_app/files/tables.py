"""Tables of numbers in text files and workbooks, as people, devices and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from cardio_ib_app.core.arrays import Array
from cardio_ib_app.core.errors import InputError
from cardio_ib_app.files.lines import PLAIN_START, Line, read_lines, split_cells
from cardio_ib_app.files.workbooks import WORKBOOK_SUFFIXES

TEXT_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
TABLE_SUFFIXES = (*TEXT_TABLE_SUFFIXES, *WORKBOOK_SUFFIXES)

_SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLED_LINES = 25
_MAX_TITLES = 20_000
_BLOCK_VALUES = 200_000
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?\d{1,3}([.,]\d{3})?")
# A spreadsheet's #N/A or #DIV/0! at the start of a row is a value, not a comment.
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")
_UNIT_CELL = re.compile(
    r"[(\[]?(\w?[smv]|.v|secs?|seconds|(hh?:)?mm?:ss[.ms]*|(milli|micro)?volts?|-)?[)\]]?", re.I
)
SUMMARY_LABEL = re.compile(r"((grand )?totals?|sum|mean|average|median|centroid):?", re.IGNORECASE)
_ANY_VALUE = re.compile(r"(?!# ).*(\d|\bn/?a\b)|\W*null", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    name: str
    titles: tuple[str, ...]
    """The lines of text above the header, and comments."""
    header: tuple[str, ...] | None
    """The columns' names, with any row of units folded in, as in "x (mm)"."""
    width: int
    separator: str
    lines: tuple[Line, ...]
    """The rows of values."""

    def cells(self, row: int) -> list[str]:
        line_number, line = self.lines[row]
        cells = split_cells(line, self.separator)
        if len(cells) < self.width or any(cells[self.width :]):
            raise InputError(
                f"Line {line_number} of {self.name} does not fit the table: it has {len(cells)} "
                f"of {self.width} columns. Correct that line, or export the file again if it "
                "was cut short."
            )
        return cells

    def texts(self, column: int) -> list[str]:
        return [self.cells(row)[column] for row in range(len(self.lines))]

    def text_columns(self) -> list[int]:
        """Returns the columns that hold words and no numbers."""
        rows = [self.cells(row) for row in _sampled_rows(len(self.lines))]
        return [
            column
            for column in range(self.width)
            if not any(_is_number(row[column]) for row in rows)
            and any(row[column].lower() not in _MISSING for row in rows)
        ]

    def numbers(self, columns: Sequence[int], first: int = 0, last: int | None = None) -> Array:
        """Returns the values of these columns as rows × columns, with NaN where one is missing."""
        rows = range(len(self.lines))[first:last]
        values = np.empty((len(rows), len(columns)))
        step = max(1, _BLOCK_VALUES // self.width)
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            try:
                values[start : start + step] = self._regular_numbers(columns, block)
            except ValueError:
                for place, row in enumerate(block, start):
                    cells, line_number = self.cells(row), self.lines[row][0]
                    values[place] = [self._number(cells, at, line_number) for at in columns]
        self._refuse_thousands_marks(values, columns, rows)
        return values

    def without_summary(self) -> "Table":
        """Drops the last rows of a spreadsheet if they sum up the others."""
        lines = list(self.lines)
        while len(lines) > 1:
            label = next(filter(None, split_cells(lines[-1][1], self.separator)), "")
            if not SUMMARY_LABEL.fullmatch(label):
                break
            lines.pop()
        return replace(self, lines=tuple(lines))

    def transposed(self) -> "Table":
        """Returns the table turned, so that names down its first column become the header."""
        rows = [self.cells(row)[: self.width] for row in range(len(self.lines))]
        columns = zip(*([self.header] if self.header else []), *rows, strict=True)
        lines = list(enumerate(map("\t".join, columns), 1))
        table = parse_table(lines, self.name)
        return replace(table, titles=self.titles + table.titles)

    def _regular_numbers(self, columns: Sequence[int], rows: range) -> Array:
        """Parses rows ten times quicker, with NumPy. Anything irregular raises ValueError."""
        mark, padding = self.separator, self.separator + " "
        lines = [line for _, line in self.lines[rows.start : rows.stop]]
        if mark != ",":
            lines = [line.replace(",", ".") for line in lines]
        parse = partial(np.loadtxt, lines, comments=None, quotechar='"', ndmin=2)
        if mark == " " and len(columns) == self.width:
            # Given no columns to pick, NumPy checks the rows' widths itself.
            return np.asarray(parse().reshape(len(lines), self.width)[:, columns])
        if mark == " ":
            widths = {len(line.split()) for line in lines}
        else:
            widths = {line.rstrip(padding).count(mark) + 1 for line in lines}
        if widths != {self.width} or not columns:
            raise ValueError
        return parse(delimiter=None if mark == " " else mark, usecols=columns)

    def _refuse_thousands_marks(self, values: Array, columns: Sequence[int], rows: range) -> None:
        """Refuses a column that goes from 998 to 1,002 or 1.002, and would seem to fall to 1."""
        largest = np.fmax.reduce(np.abs(values), axis=0, initial=0)
        for place in np.flatnonzero((largest >= 500) & (largest < 1000)).tolist():
            sizes, column = np.abs(values[:, place]), columns[place]
            marked = np.flatnonzero(sizes % 1 > 0)
            if not len(marked) or not 1 < sizes[marked].min() <= sizes[marked].max() < 100:
                continue
            cells = [self.cells(row)[column] for row in rows]
            if all(_GROUPED.fullmatch(cell) or cell.lower() in _MISSING for cell in cells):
                raise InputError(
                    f"Line {self.lines[rows[marked[0]]][0]} of {self.name} has "
                    f"'{cells[marked[0]]}' among whole numbers up to {largest[place]:g}, so its "
                    "mark may separate thousands. Save the file without thousands separators."
                )

    def _number(self, cells: list[str], column: int, line_number: int) -> float:
        if cells[column].lower() in _MISSING:
            return np.nan
        try:
            return float(cells[column].replace(",", "."))
        except ValueError:
            # Words may be a patient's name, and so are not quoted.
            cell = cells[column][:40]
            found = "text" if re.search(r"^(?!#).*[^\W\d]{2}", cell) else f"'{cell}'"
            raise InputError(
                f"Line {line_number} of {self.name} has {found} in column "
                f"{column + 1}, where a number is needed. Write it as a plain number, such as "
                "1234.5, or remove the line."
            ) from None


def read_table(path: Path, numbered_header: bool = False) -> Table:
    """Reads a table. With `numbered_header`, a first row that counts the columns names them."""
    return parse_table(read_lines(path), path.name, numbered_header)


def parse_table(
    lines: list[Line],
    name: str,
    numbered_header: bool = False,
    is_header: Callable[[list[str]], bool] | None = None,
) -> Table:
    """Finds the separator, titles, header and rows of a table among its lines.

    With `numbered_header`, a first row that counts the columns is their names. A caller that knows
    a header by its cells gives `is_header`. That header may then hold numbers, and the rows beneath
    it may lack most of theirs.
    """
    plain = [
        entry for entry in lines if entry[1][:1] in PLAIN_START or not _COMMENT.match(entry[1])
    ]
    # Titles come first, so the second half of a file shows what its rows look like.
    later = plain[len(plain) // 2 :]
    sample = [later[row][1] for row in _sampled_rows(len(later))]
    separator = max(_SEPARATORS, key=lambda mark: _separator_score(sample, mark))
    rows = [split_cells(line, separator) for line in sample]
    usual_count = float(np.median([_count_numbers(row) for row in rows])) if rows else 0

    def holds_values(line: str) -> bool:
        count = _count_numbers(split_cells(line, separator))
        return not _COMMENT.match(line) and count > usual_count / 2

    top = enumerate(lines[:_MAX_TITLES])
    first = next((row for row, (_, line) in top if holds_values(line)), None)
    if first is None:
        raise InputError(
            f"{name} holds no rows of numbers. Give a table whose columns are separated by "
            "commas, semicolons, tabs or spaces."
        )
    rows = [row for row in rows if _count_numbers(row)] or [split_cells(lines[first][1], separator)]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    filled = max(map(_filled_width, rows))
    top_rows = [split_cells(line, separator) for _, line in lines[: first + 1]]
    headers = [
        row
        for row, cells in enumerate(top_rows)
        if is_header and len(cells) >= filled and all(cells[1:filled]) and is_header(cells)
    ]
    if headers:
        below = range(headers[-1] + 1, first)
        sparse = (row for row in below if _ANY_VALUE.match(lines[row][1]))
        first = next(sparse, max(first, below.start))
    elif numbered_header and _counts_columns(top_rows[first]):
        first += 1
    above = [line for _, line in lines[:first]]
    while len(above) > 1 and _lacks_values(top_rows[len(above) - 1], filled):
        above.pop()
    header, titles = _find_header(above, separator, width, filled, name)
    if header is None:
        # With no header above them, such rows are titles.
        titles = above = [line for _, line in lines[:first]]

    body = plain[sum(not _COMMENT.match(line) for line in above) :]
    while body and _is_footnote(split_cells(body[-1][1], separator), width):
        body.pop()
    if not body:
        raise InputError(f"{name} has a header but no values. Export it again.")
    # Spreadsheets and some devices end every row with separators.
    width = min(width, max(_filled_width(header or []), filled))
    names = None if header is None else tuple((header + [""] * width)[:width])
    return Table(name, tuple(titles), names, width, separator, tuple(body))


def split_unit(label: str, units: Sequence[str]) -> tuple[str, str | None]:
    """Splits a label into a name and a unit: anything in brackets, or a last word in `units`."""
    known = "|".join(map(re.escape, units))
    bracketed = r"(.*?)[\s_]*[(\[\uff08](?:in )?(.*)[)\]\uff09]"
    for pattern in (bracketed, rf"(.+?)(?:\s+in)?[\s_/,]+({known})"):
        if found := re.fullmatch(pattern, label, re.IGNORECASE):
            return found[1], found[2].strip()
    return label, None


def _find_header(
    above: list[str], separator: str, width: int, filled: int, name: str
) -> tuple[list[str] | None, list[str]]:
    """Returns the header among the lines `above` the values, and the other lines."""
    rows = [split_cells(line.lstrip("#% "), separator) for line in above]
    fitting = [
        index
        for index, row in enumerate(rows)
        if filled <= len(row)
        and _filled_width(row) <= width
        # pandas leaves its index unnamed.
        and (sum(map(bool, row)) > filled / 2 or (len(row) == 2 and row[1]))
        and not row[0].endswith(":")
    ]
    if not fitting:
        named = sum(map(bool, rows[-1])) if rows else 0
        if named > 1 and abs(named - filled) <= filled / 3 and not re.search("[:=#]", above[-1]):
            raise InputError(
                f"The header of {name} has {named} names, but its rows have {filled} values. "
                "Give every column one name, separated as the values are."
            )
        return None, above
    last = fitting[-1]
    header, used = rows[last], {last}
    if last - 1 in fitting and all(map(_UNIT_CELL.fullmatch, header)):
        units = [unit.strip("()[]-") for unit in header] + [""] * len(rows[last - 1])
        header = list(map(_with_unit, rows[last - 1], units))
        used.add(last - 1)
    return header, [line for index, line in enumerate(above) if index not in used]


def _with_unit(label: str, unit: str) -> str:
    is_stated = not unit or (split_unit(label, [unit])[1] or "").lower() == unit.lower()
    return label if is_stated else f"{label} ({unit})"


def _lacks_values(cells: list[str], width: int) -> bool:
    """Returns whether a row holds only its name or its time, as "RA,,," does."""
    is_label = re.fullmatch(r"[\w.-]+", cells[0]) and not _UNIT_CELL.fullmatch(cells[0])
    is_blank = all(cell.lower() in _MISSING for cell in cells[1:])
    return bool(is_label and is_blank and 1 < width <= len(cells))


def _counts_columns(cells: list[str]) -> bool:
    """Returns whether a row reads 1, 2, 3, or holds rising whole numbers after a label."""
    cells = cells[: _filled_width(cells)]
    labelled = not _is_number(cells[0])
    counted = cells[1:] if labelled else cells
    if len(counted) < 3 or not all(cell.isdecimal() for cell in counted):
        return False
    steps = np.diff([float(cell) for cell in counted])
    return bool((steps > 0).all() if labelled else float(counted[0]) <= 1 and (steps == 1).all())


def _is_footnote(cells: list[str], width: int) -> bool:
    """Returns whether a last row is prose. One word is more likely a row that was cut off."""
    is_prose = len(" ".join(cells).split()) > 1
    return is_prose and not _count_numbers(cells) and _filled_width(cells) != width


def _separator_score(lines: list[str], separator: str) -> tuple[float, int]:
    """Ranks a separator by the numbers that it parts or, in one column, the lines that it ends."""
    rows = [split_cells(line, separator) for line in lines]
    share = sum(_count_numbers(row) / sum(map(bool, row)) for row in rows if _filled_width(row) > 1)
    return share, sum(len(row) > 1 and not row[-1] for row in rows)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _count_numbers(cells: list[str]) -> int:
    return sum(map(_is_number, cells))


def _filled_width(cells: list[str]) -> int:
    """Returns how many cells a row has, up to the last that holds anything."""
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _sampled_rows(count: int) -> range:
    return range(0, count, max(1, count // _SAMPLED_LINES))
