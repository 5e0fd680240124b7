"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from vos.files import atomic


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_table(path: Path, columns: list[str], rows: Iterable[Iterable[Any]]) -> None:
    with atomic(path) as partial, partial.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        csv.writer(file).writerows(map(_as_text, row) for row in chain([columns], rows))
