"""Where costly results wait for later runs. Entries appear whole or not at all, so parallel jobs can share them."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs
from filelock import FileLock

from vos.files import content_digest, digest


def cached(kind: str, key: object, suffix: str, write: Callable[[Path], None]) -> Path:
    """The entry for `key`, which `write` makes if there is none. A second job waits instead of repeating the work."""
    folder = Path(os.environ.get("VOS_CACHE") or platformdirs.user_cache_dir("vos")) / kind
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{digest(code_digest(), key)}{suffix}"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write(path)
    return path


@cache
def code_digest() -> str:
    """Part of every key, so that no entry outlives the code that made it."""
    return content_digest(sorted(Path(__file__).parent.rglob("*.py")))
