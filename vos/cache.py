"""Where costly results wait for later runs. Entries appear whole or not at all, so parallel jobs can share them."""

import os
from functools import cache
from pathlib import Path

import platformdirs

from vos.files import content_digest


def cache_folder(kind: str) -> Path:
    folder = Path(os.environ.get("VOS_CACHE") or platformdirs.user_cache_dir("vos")) / kind
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def code_digest() -> str:
    """Part of every key, so that no entry outlives the code that made it."""
    return content_digest(sorted(Path(__file__).parent.rglob("*.py")))
