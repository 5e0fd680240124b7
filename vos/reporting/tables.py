"""Tables as files: CSV, and a plot."""

from pathlib import Path
from typing import Any

from vos.exports.spreadsheet import write_table
from vos.files import atomic

Rows = list[dict[str, Any]]


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def varying(rows: Rows) -> list[str]:
    """The columns whose cells are not all the same."""
    return [key for key in columns_of(rows) if len({str(row.get(key)) for row in rows}) > 1]


def write_csv(path: Path, rows: Rows) -> None:
    columns = columns_of(rows)
    write_table(path, columns, ([row.get(key, "") for key in columns] for row in rows))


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
