"""A web server and a mail server on loopback, which keep the alerts that they are sent."""

import email
import email.policy
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.link.rig import HOST, free_port


class Webhook:
    """It answers with `status`, and only once `awake` is set."""

    def __init__(self):
        self.taken, self.asked, self.status, self.awake = [], 0, 200, threading.Event()
        self.awake.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, hook.asked = hook.status, hook.asked + 1
                hook.awake.wait()
                if status == 200:
                    hook.taken.append(alert | {"at": time.monotonic()})
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.url = f"json://{HOST}:{self._server.server_port}/secret-token"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    @property
    def titles(self):
        return [alert["title"].removeprefix("Edge Iris: ") for alert in self.taken]

    def close(self):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()


class Mailbox:
    def __init__(self):
        self.taken, port = [], free_port()
        self.url = f"mailto://{HOST}:{port}?from=site@example.org&to=night@example.org"
        self._server = Controller(self, HOST, port, server_hostname="localhost", ready_timeout=60)
        self._server.start()

    async def handle_DATA(self, server, session, envelope):
        self.taken.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def close(self):
        self._server.stop()
