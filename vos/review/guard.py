"""Answering only the page that the command opened."""

import re
import secrets

from flask import Flask, Response, abort, request

# Any port, since a tunnel's may differ from ours. Any other name may be a site's own, pointed at this machine.
LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, token: str) -> None:
    """Every address begins with `token`. It is no cookie, which browsers would send to this machine's other ports."""

    @app.before_request
    def admit() -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        from_page = origin == f"http://{host}" or (origin is None and request.method in {"GET", "HEAD"})
        known = secrets.compare_digest(request.path.split("/")[1].encode(), token.encode())
        if not (known and from_page and LOOPBACK.fullmatch(host)):
            abort(403, "Open the whole address that `vos review` printed.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response
