"""Tables as files: CSV, and a plot."""

import csv
from pathlib import Path
from typing import Any

from vos.files import atomic

Rows = list[dict[str, Any]]


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_csv(path: Path, rows: Rows) -> None:
    columns = columns_of(rows)
    with atomic(path) as partial, partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        table = [columns, *([row.get(key, "") for key in columns] for row in rows)]
        csv.writer(file).writerows(map(_as_text, line) for line in table)


def write_plot(path: Path, rows: Rows, x: str, y: str, swept: list[str]) -> None:
    """`y` against the setting `x`, with a line for each combination of the other `swept` settings."""
    from matplotlib.figure import Figure

    lines: dict[str, Rows] = {}
    for row in rows:
        if x in row and y in row:
            lines.setdefault(", ".join(f"{key}={row.get(key)}" for key in swept if key != x), []).append(row)
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for label, points in lines.items():
        axes.plot(
            [str(row[x]) for row in points], [row[y] for row in points], marker="o", label=label.replace("$", r"\$")
        )
    axes.set(xlabel=x, ylabel=y)
    axes.grid(alpha=0.3)
    if len(lines) > 1:
        axes.legend(fontsize="small")
    with atomic(path) as partial:
        figure.savefig(partial, format="png", dpi=120)
