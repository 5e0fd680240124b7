"""Changing many files of a run as one.

New files gather in a draft folder that mirrors the run. One rename decides the change, and whoever next holds the
run's lock moves what is left of it into place.
"""

from pathlib import Path

from vos.files import remove

DRAFT, DECIDED = ".draft", ".decided"


def new_draft(run: Path) -> Path:
    remove(run / DRAFT)
    return run / DRAFT


def commit(run: Path, draft: Path) -> None:
    draft.rename(run / DECIDED)
    finish_change(run)


def finish_change(run: Path) -> None:
    decided = run / DECIDED
    files = [path.relative_to(decided) for path in decided.rglob("*") if path.is_file()]
    for file in sorted(files, key=lambda file: file.parts[0] == "records"):  # a record vouches for the rest
        (run / file).parent.mkdir(parents=True, exist_ok=True)
        (decided / file).replace(run / file)
    remove(decided)
