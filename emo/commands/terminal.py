"""Results on standard output; progress and complaints on standard error."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

from emo.progress import Progress


def printable(text: object) -> str:
    """A file's name cannot move the cursor or change the colours."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def complain(text: object) -> None:
    print(f"emo: {printable(text)}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in a terminal, and a line now and then in a log."""
    pause = 0.2 if sys.stderr.isatty() else 20
    layout = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=layout, mininterval=pause, miniters=0, delay=pause, leave=False) as bar:

        def report(share: float, text: str) -> None:
            bar.set_description_str(printable(text), refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield report
