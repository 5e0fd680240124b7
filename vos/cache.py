"""Where costly results wait for later runs. Entries appear whole or not at all, so parallel jobs can share them."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock

from vos.files import content_digest, digest, write_text


def cached(kind: str, key: object, suffix: str, write: Callable[[Path], None], code: str | None = None) -> Path:
    """The entry for `key`, which `write` makes if it is missing or damaged. A second job waits for the first's.

    `code` is a fingerprint of the source that shapes it; by default, of the whole package.
    """
    folder = Path(os.environ.get("VOS_CACHE") or platformdirs.user_cache_dir("vos")) / kind
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{digest(code or code_digest(), key)}{suffix}"
    seal = path.with_suffix(".digest")
    with FileLock(path.with_suffix(".lock")):
        if not (path.exists() and seal.exists() and seal.read_bytes() == content_digest([path]).encode()):
            write(path)
            write_text(seal, content_digest([path]))
    return path


@cache
def code_digest(package: Path = Path(__file__).parent) -> str:
    """Part of every key and record, so that no result outlives the code and the shipped weights that made it."""
    return content_digest(sorted(path for path in package.rglob("*") if path.suffix in {".py", ".safetensors", ".pt"}))
