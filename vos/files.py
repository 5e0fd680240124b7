"""Listing, fingerprinting and safely writing files."""

import hashlib
import json
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def natural_key(name: str) -> list[str | int]:
    """A sort key that puts 9 before 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name.casefold())]


def listing(folder: Path) -> list[Path]:
    """What a folder holds, in natural order and without hidden entries."""
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(visible, key=lambda path: (natural_key(path.stem), path.name))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name to write to. It becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Short, so that any name that fits can be written; random, since threads and other machines may write it too.
    partial = path.with_name(f".{path.name[:40]}.{secrets.token_hex(6)}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """A file, a link or a whole folder, if it is there."""
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_rows(path: Path) -> list[list[str]]:
    """The words on each non-empty line of a list file."""
    return [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def digest(*values: Any) -> str:
    """A short fingerprint of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:20]


def content_digest(paths: Iterable[Path]) -> str:
    """A fingerprint of what the files hold."""
    parts = []
    for path in paths:
        with path.open("rb") as file:
            parts.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(parts)


def change_digest(path: Path) -> str:
    """A fingerprint that changes when a file, or anything in a folder, does. Folders are not read, only listed."""
    if path.is_file():
        return content_digest([path])
    files = sorted(file for file in path.rglob("*") if file.is_file() and not file.name.startswith("."))
    return digest([(file.relative_to(path), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
