"""Two MCP clients: the SDK's own, and one on bare pipes, for what a well-behaved client will not do."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp_types import Implementation


class Call:
    def __init__(self, future, cancel):
        self.future = future
        self.cancel = cancel

    def done(self):
        return self.future.done()

    def whole(self, seconds=30):
        result = self.future.result(seconds)
        return result if isinstance(result, dict) else result.model_dump(by_alias=True, exclude_none=True)

    def result(self, seconds=30):
        whole = self.whole(seconds)
        assert not whole.get("isError"), whole
        assert json.loads(whole["content"][0]["text"]) == whole["structuredContent"]
        return whole["structuredContent"]

    def failure(self, seconds=30):
        whole = self.whole(seconds)
        assert whole.get("isError"), whole
        assert "structuredContent" not in whole
        return json.loads(whole["content"][0]["text"])


class _Asks:
    def ask(self, topic, *questions, **more):
        questions = questions or [{"question": "Database?", "options": [{"label": "PostgreSQL"}, {"label": "SQLite"}]}]
        return self.call("ask-user-question", {"topic": topic, "questions": list(questions), **more})

    def confirm(self, topic, **more):
        return self.call("confirm-action", {"topic": topic, "title": "Deploy?", "message": "Ships v2.", **more})

    def wait_for(self, pending):
        return self.call("wait-for-answer", {"requestId": pending["requestId"]})


class SdkAgent(_Asks):
    def __init__(self, command, environment, folder, name="test", **client_options):
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        self._calls = []
        server = StdioServerParameters(command=command[0], args=command[1:], env=environment, cwd=folder)
        errors = self._stack.enter_context((folder / "broker-stderr.txt").open("a"))
        info = Implementation(name=name, version="1")
        client = Client(stdio_client(server, errors), client_info=info, **client_options)
        self.client = self._stack.enter_context(self._portal.wrap_async_context_manager(client))

    def tools(self):
        return self._portal.call(self.client.list_tools).tools

    def call(self, tool, arguments, **options):
        future = self._portal.start_task_soon(partial(self.client.call_tool, tool, arguments, **options))
        self._calls.append(future)
        return Call(future, future.cancel)

    def close(self):
        for future in self._calls:
            future.cancel()
        self._stack.close()


class PipeAgent(_Asks):
    def __init__(self, command, environment, folder, name="test"):
        with (folder / "broker-stderr.txt").open("a") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self.process = subprocess.Popen(command, env=environment, cwd=folder, start_new_session=True, **pipes)
        self._numbers = itertools.count(1)
        self._open = {}
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}}
        self.initialized = self.request("initialize", hello).future
        self._ready = False

    def ready(self):
        if not self._ready:
            self.initialized.result(120)
            self.send({"method": "notifications/initialized"})
            self._ready = True
        return self

    def call(self, tool, arguments):
        return self.ready().request("tools/call", {"name": tool, "arguments": arguments})

    def request(self, method, params):
        number = next(self._numbers)
        self._open[number] = future = Future()
        self.send({"id": number, "method": method, "params": params})
        return Call(future, partial(self.send, {"method": "notifications/cancelled", "params": {"requestId": number}}))

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def close(self):
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3)
        self.process.kill()
        self.process.wait()
        self._reader.join()
        self.process.stdout.close()

    def _read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            if message.get("id") is not None and "method" not in message:
                # A second reply to one request is a KeyError here, which fails the run.
                self._open.pop(message["id"]).set_result(message.get("result", message))
