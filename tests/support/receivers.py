"""A webhook and a mail server on loopback, which keep what they are sent."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller

SECRET = "s3cr3t-t0ken"


@contextmanager
def webhook():
    """Its `messages` have a `title`, a `message` and when they `arrived`. Set `is_down` to fail."""
    hook = SimpleNamespace(messages=[], is_down=False)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not hook.is_down:
                hook.messages.append(sent | {"arrived": time.monotonic()})
            self.send_response(503 if hook.is_down else 200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        hook.url = f"json://ashcast:{SECRET}@127.0.0.1:{server.server_port}/hooks/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hook
        finally:
            server.shutdown()


@contextmanager
def mail_server():
    box = SimpleNamespace(messages=[])

    async def keep(server, session, envelope):
        box.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(
        SimpleNamespace(handle_DATA=keep), "127.0.0.1", port, server_hostname="localhost"
    )
    box.url = f"mailto://127.0.0.1:{port}?from=ashcast@example.org&to=shift@example.org"
    server.start()
    try:
        yield box
    finally:
        server.stop()
