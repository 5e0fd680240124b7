"""Serving the page on loopback."""

import logging
import mimetypes
import secrets
from typing import Any

from waitress.server import create_server

from vos.errors import VosError, require
from vos.review.app import Review, make_app


def listen(review: Review, port: int) -> tuple[Any, str]:
    """A server that answers once it is `run`, and the page's address. Port 0 is any free one."""
    require(type(port) is int and 0 <= port < 1 << 16, f"port={port} is not allowed: give 1 to 65535, or 0 for any.")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page asks for many pictures at once
    mimetypes.add_type("text/javascript", ".js")  # some systems say otherwise, and browsers then refuse a module
    token = secrets.token_urlsafe(24)
    try:
        server: Any = create_server(make_app(review, token), host="127.0.0.1", port=port, threads=8)
    except OSError as error:
        raise VosError(f"Cannot listen on port {port} ({error.strerror}): choose another port=.") from error
    return server, f"http://127.0.0.1:{server.effective_port}/{token}/"
