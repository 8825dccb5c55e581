"""A small MCP server for the assistant's tests. It uses no library, so that it starts at once.

It appends what happens to the file that its argument names, and starts a child that would outlive it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

HINTS = {
    "query": None,
    "look": {"readOnlyHint": True},
    "drop": {"destructiveHint": True},
    "slow": {"readOnlyHint": True},
    "crash": {"readOnlyHint": True},
    "read-file": None,
}
SCHEMA = {"type": "object", "properties": {"sql": {"type": "string"}}}


def settings_for(log, name="toy", trusted=False):
    return (
        f"[assistant.servers.{name}]\ncommand = {json.dumps(sys.executable)}\n"
        f"args = {json.dumps(['-S', __file__, str(log)])}\ntrusted = {json.dumps(trusted)}\n"
        'env = { TOY_TOKEN = "toy-token-1234" }\n'
    )


def note(text):
    with Path(sys.argv[1]).open("a") as file:
        file.write(f"{text}\n")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def main():
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    child = subprocess.Popen(
        [sys.executable, "-S", "-c", "import time; time.sleep(120)"], start_new_session=True, **quiet
    )
    note(f"started {os.getpid()} {child.pid}")
    for message in map(json.loads, sys.stdin):
        method, params = message.get("method"), message.get("params", {})
        if method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "toy", "version": "1"}}
            send(id=message["id"], result={"protocolVersion": params["protocolVersion"], **about})
        elif method == "tools/list":
            tools = [
                {"name": name, "inputSchema": SCHEMA} | ({"annotations": hints} if hints else {})
                for name, hints in HINTS.items()
            ]
            send(id=message["id"], result={"tools": tools})
        elif method == "notifications/cancelled":
            note("cancelled")
        elif method == "tools/call":
            note(f"called {params['name']}")
            if params["name"] == "crash":
                os._exit(1)
            elif params["name"] == "slow":
                progress = {"progressToken": params["_meta"]["progressToken"], "progress": 1, "total": 4}
                send(method="notifications/progress", params=progress)
            else:
                text = f"{params['name']} ran with {os.environ['TOY_TOKEN']}"
                send(id=message["id"], result={"content": [{"type": "text", "text": text}]})


if __name__ == "__main__":
    main()
