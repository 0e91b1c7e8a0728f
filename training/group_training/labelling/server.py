"""Serves the page on 127.0.0.1. Data goes only to whoever has the secret in its address."""

import json
import re
import secrets
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Thread
from typing import IO, Any

from group_models.errors import GroupBehaviorError, clause
from group_training.reports.page import COMPACT, render

MAX_REQUEST_BYTES = 1 << 16
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
"""Any port, for the sake of an SSH tunnel. Another name is some site's, pointed at this machine."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    """`GET /` gives the page, which holds no data. `POST /NAME` calls one of `actions`."""

    request_queue_size = 64

    def __init__(self, port: int, actions: Mapping[str, Callable[..., Any]]) -> None:
        self._redirect: IO[str] | None = None
        super().__init__(("127.0.0.1", port), _Handler)
        self.actions, self.token = actions, secrets.token_urlsafe(24)
        self.address = f"http://127.0.0.1:{self.server_port}/#token={self.token}"
        page = render("label.html", Path(__file__).parent, title="Label encounters", data=None)
        self.page = page.encode()

    def open_browser(self) -> None:
        """Through a private file, since any user can read a process's arguments.

        It lies in the home folder and is not hidden, or Ubuntu's confined browsers cannot read it.
        """
        self._redirect = file = NamedTemporaryFile(  # noqa: SIM115
            "w", prefix="group-behavior-label-", suffix=".html", dir=Path.home()
        )
        file.write(f'<!DOCTYPE html><meta http-equiv="refresh" content="0;url={self.address}">')
        file.flush()
        Thread(target=webbrowser.open, args=[Path(file.name).as_uri()], daemon=True).start()

    def remove_redirect(self) -> None:
        if self._redirect:
            with suppress(FileNotFoundError):
                self._redirect.close()

    def server_close(self) -> None:
        self.remove_redirect()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60

    def do_GET(self) -> None:
        if not self._is_from_page():
            self._send(HTTPStatus.FORBIDDEN, b"Forbidden.", "text/plain")
        elif self.path != "/":
            self._send(HTTPStatus.NOT_FOUND, b"Not found.", "text/plain")
        else:
            self._send(HTTPStatus.OK, self.server.page, "text/html")

    def do_POST(self) -> None:
        status, reply = self._answer()
        content = {"error": reply} if status is not HTTPStatus.OK else reply
        self._send(status, json.dumps(content, **COMPACT).encode(), "application/json")

    def handle(self) -> None:
        with suppress(ConnectionError):  # A tab was closed.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """The terminal is for the address."""

    def _answer(self) -> tuple[HTTPStatus, Any]:
        given, expected = self.headers.get("Authorization", ""), f"Bearer {self.server.token}"
        if not (self._is_from_page() and secrets.compare_digest(given.encode(), expected.encode())):
            return HTTPStatus.FORBIDDEN, "Open the address that group-behavior label printed last."
        self.server.remove_redirect()
        if not (action := self.server.actions.get(self.path.removeprefix("/"))):
            return HTTPStatus.NOT_FOUND, "There is no such action."
        try:
            length = int(self.headers.get("Content-Length", ""))
            if not 0 <= length <= MAX_REQUEST_BYTES:
                return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too large."
            return HTTPStatus.OK, action(**json.loads(self.rfile.read(length)))
        except GroupBehaviorError as error:
            return HTTPStatus.CONFLICT, str(error)
        except OSError as error:
            return HTTPStatus.CONFLICT, f"{clause(error)}."
        except (TypeError, ValueError, RecursionError) as error:
            return HTTPStatus.BAD_REQUEST, f"The request is malformed: {clause(error):.200}."

    def _is_from_page(self) -> bool:
        host = self.headers.get("Host", "")
        own = f"http://{host}"
        return bool(_LOOPBACK.fullmatch(host)) and self.headers.get("Origin", own) == own

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
