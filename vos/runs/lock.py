"""One command at a time in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from vos.errors import VosError, require
from vos.files import remove
from vos.runs.change import DRAFT, finish_change


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold `folder`, or refuse. The system frees a killed command's lock, and its half-made change is completed."""
    require(folder.is_dir() or not folder.exists(), f"output={folder} is a file: name a folder.")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise VosError(f"Another command is writing to {folder}: wait for it to end, or use another folder.") from None
    try:
        finish_change(folder)
        yield
    finally:
        with suppress(OSError):  # a command that wrote nothing leaves nothing
            remove(folder / DRAFT)
            Path(lock.lock_file).unlink()
            for path in made:
                path.rmdir()
        lock.release()
