"""The built-in MCP server, which only reads."""

# The key in a call's `_meta` under which the assistant names the project and the machine.
SCOPE = "popup-mcp/scope"
