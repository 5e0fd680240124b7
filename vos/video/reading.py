"""A source that the system will not let us read is the fault of one video, not of the whole job."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vos.errors import VosError


@contextmanager
def readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        culprit = error.filename or path
        raise VosError(f"Cannot read {culprit} ({error.strerror}): make it readable, or remove it.") from error
