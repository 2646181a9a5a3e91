"""CSV in, as spreadsheets save it; CSV out, with text that stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from emo.audio import check_file
from emo.errors import EmoError, number

MAX_BYTES = 20 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets write


@dataclass(frozen=True)
class Row:
    where: str  # the file and the line, for messages
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, low: float, high: float) -> float:
        """The cell as a number in that range. A comma is a decimal comma."""
        value: object
        try:
            value = float(self[column].replace(",", ".").replace("−", "-"))
        except ValueError:
            value = self[column]
        return number(f"{self.where}: {column}", value, low, high)


def read_table(path: Path, columns: Sequence[str], name: str | None = None, most_bytes: int = MAX_BYTES) -> list[Row]:
    """The rows under the first line that names all of `columns` (given in lower case), without the empty ones."""
    name = name or path.name
    check_file(path, name, most_bytes)
    content = path.read_bytes()
    # The first encoding that fits. Scoring the text as prose would take UTF-8 with a few signs in it for cp1252.
    text = str(from_bytes(content, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS).best() or "")
    for delimiter in ",;\t|":
        lines = csv.reader([*io.StringIO(text, newline=""), "\n"], delimiter=delimiter, skipinitialspace=True)
        try:
            for line in lines:
                header = [cell.strip().lower() for cell in line]
                if set(columns) <= set(header):
                    if twice := [column for column in columns if header.count(column) > 1]:
                        raise EmoError(f"{name}: has two columns named {twice[0]}")
                    rows = [(f"{name}, line {lines.line_num}", cells) for cells in lines]
                    if not rows or rows[-1][1]:  # the empty line that was added has gone into a cell
                        raise EmoError(f"{name}: is not CSV (a quotation mark is never closed)")
                    return [_row(where, header, cells) for where, cells in rows if "".join(cells).strip()]
        except csv.Error as error:
            raise EmoError(f"{name}, line {lines.line_num}: is not CSV ({error})") from error
    raise EmoError(f"{name}: needs a header with the columns {', '.join(columns)}")


def _row(where: str, header: Sequence[str], cells: Sequence[str]) -> Row:
    if "".join(cells[len(header) :]).strip():
        raise EmoError(f"{where}: has more cells than the header")
    return Row(where, {column: cell.strip() for column, cell in zip(header, cells, strict=False)})


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell


def csv_text(rows: Iterable[Mapping[str, object]]) -> str:
    """A CSV of all the rows' columns. Text that a spreadsheet would run as a formula gets a leading quote."""
    records = list(rows)
    columns = list(dict.fromkeys(column for record in records for column in record))
    out = io.StringIO()
    lines: list[Sequence[object]] = [columns, *([record.get(column) for column in columns] for record in records)]
    csv.writer(out).writerows([_inert(cell) for cell in line] for line in lines)
    return out.getvalue()
