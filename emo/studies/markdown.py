"""Tables for the studies' reports."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        f"| {' | '.join(f'{c:.2f}' if isinstance(c, float) else str(c) for c in line)} |" for line in lines
    )
