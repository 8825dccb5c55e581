import json

CLIENT = {"name": "copilot-cli", "version": "1"}
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def test_a_host_that_tires_of_waiting_for_discovery_can_still_shake_hands(headless):
    broker = headless.start("popup-mcp")

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=broker.stdin, flush=True)

    def reply(number):
        return next(message for message in map(json.loads, broker.stdout) if message.get("id") == number)

    send(id=1, method="server/discover", params={"_meta": META})
    send(id=2, method="initialize", params={"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT})
    assert reply(2)["result"]["protocolVersion"] == "2025-11-25"
    send(method="notifications/initialized")
    send(id=3, method="tools/list")
    assert "ask-user-question" in [tool["name"] for tool in reply(3)["result"]["tools"]]
    assert (broker.communicate(timeout=20)[1], broker.returncode) == ("", 0)
