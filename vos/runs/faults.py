"""Telling a fault of one video from one that would fail them all."""

import errno
import logging

from vos.errors import ModelError, describe

log = logging.getLogger(__name__)
NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EROFS}


def fault_of_one(error: Exception) -> str:
    """The message for a fault that leaves the other videos their chance. Any other is raised again."""
    if isinstance(error, ModelError) or (isinstance(error, OSError) and error.errno in NO_ROOM):
        raise error
    log.debug("", exc_info=error)
    return describe(error)
