"""Tables on the terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from vos.reporting.tables import columns_of


def print_table(rows: list[dict[str, Any]]) -> None:
    """Rows of numbers and text, under the keys that any of them has."""
    keys = columns_of(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for key in keys:
        numeric = any(isinstance(row.get(key), float) for row in rows)
        table.add_column(Text(key.replace("_", " ") if numeric else key), justify="right" if numeric else "left")
    for row in rows:
        cells = (row.get(key, "") for key in keys)
        table.add_row(
            *(Text(f"{cell:.{1 + (abs(cell) < 1)}f}" if isinstance(cell, float) else str(cell)) for cell in cells)
        )
    Console(width=200).print(table)


def numbers_of(scores: dict[str, Any]) -> dict[str, float]:
    return {key: value for key, value in scores.items() if isinstance(value, float)}


def print_scores(metrics: dict[str, Any]) -> None:
    rows = [*metrics["videos"].items(), ("mean", metrics)]
    for key, label in (("attributes", "attribute"), ("classes", "class")):
        if metrics.get(key):
            print_table([{label: name, **scores} for name, scores in metrics[key].items()])
    print_table([{"video": name, **numbers_of(scores)} for name, scores in rows])
