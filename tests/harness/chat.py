"""A chat completions service on loopback that plays a script, faults included, for the assistant's tests.

Each request gets the script's next step: a text, a list of `(tool, arguments)` calls, an HTTP status, or a function
that is given the handler. After the last step it says "Done.".
"""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedChat:
    def __init__(self, *script):
        self.script = list(script)
        self.requests, self.keys = [], []
        self.hung_up = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.chat = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, more=""):
        return f'[assistant]\nbase_url = "{self.url}"\nmodel = "scripted"\n{more}'

    def results(self):
        """The tool results in the latest request."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def was_sent(self, text):
        return json.dumps(text)[1:-1] in json.dumps(self.requests)


def breaks_off(handler):
    handler.begin()
    handler.chunk({"content": "Half a"})


def never_ends(handler):
    handler.begin()
    handler.chunk({"content": "Thinking"})
    with suppress(OSError):
        handler.rfile.read(1)
    handler.server.chat.hung_up.set()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        chat = self.server.chat
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        chat.requests.append(self.body)
        chat.keys.append(self.headers["Authorization"])
        self.play(chat.script.pop(0) if chat.script else "Done.")

    def play(self, step, words=""):
        if callable(step):
            step(self)
        elif isinstance(step, int):
            self.refuse(step, f"Refused, with {self.headers['Authorization']}")
        elif isinstance(step, str):
            self.begin()
            for start in range(0, len(step), 8):
                self.chunk({"content": step[start : start + 8]})
            self.chunk({}, "stop")
        else:
            self.begin()
            self.chunk({"content": words})
            for index, (name, arguments) in enumerate(step):
                text = arguments if isinstance(arguments, str) else json.dumps(arguments)
                first = {
                    "index": index,
                    "id": f"c{time.monotonic_ns()}",
                    "function": {"name": name, "arguments": text[:3]},
                }
                self.chunk({"tool_calls": [first]})
                self.chunk({"tool_calls": [{"index": index, "function": {"arguments": text[3:]}}]})
            self.chunk({}, "tool_calls")

    def refuse(self, status, message):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"error": {"message": message}}).encode())

    def begin(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()

    def chunk(self, delta, reason=None):
        chunk = {"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode() + b"data: [DONE]\n\n" * bool(reason))

    def log_message(self, *_):
        pass
