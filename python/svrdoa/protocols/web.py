"""A small web server for pages that are made on request."""

from __future__ import annotations

import re
import socket
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

#: By path: the content type, and what makes the page.
Pages = Mapping[str, tuple[str, Callable[[], bytes]]]
LOOPBACK = "127.0.0.1"
LOCAL_NAME = re.compile(r"(localhost|[\d.]*|\[[\da-f:]+\])(:\d+)?", re.IGNORECASE)


class _Handler(BaseHTTPRequestHandler):
    server: WebServer
    timeout = 5

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path.partition("?")[0])
        # Or else any web page could read the station's place, by pointing its name at loopback.
        if self.server.is_private and not LOCAL_NAME.fullmatch(self.headers.get("Host", "")):
            self.send_error(HTTPStatus.FORBIDDEN, "Ask for localhost or 127.0.0.1")
        elif page is None:
            self.send_error(HTTPStatus.NOT_FOUND)
        else:
            body = page[1]()
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", f"{page[0]}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_: Any) -> None:
        pass


class WebServer(ThreadingHTTPServer):
    """Listens from the start, and answers until `close`. Port 0 takes any free one."""

    request_queue_size = 64

    def __init__(self, host: str, port: int, pages: Pages) -> None:
        self.pages = pages
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host or LOOPBACK, port), _Handler)
        except (OSError, OverflowError) as error:
            reason = getattr(error, "strerror", None) or error
            raise OSError(f"cannot listen on port {port} of {host}: {reason}") from None
        self.host, self.port = str(self.server_address[0]), self.server_address[1]
        self.is_private = self.host.startswith("127.") or self.host == "::1"
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # the parent's also looks up a name, which hangs off line

    def handle_error(self, *_: Any) -> None:
        """A client that hangs up is no news."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()
