"""The assistant's built-in MCP server. All of its tools are read-only."""

# The key in a tool call's `_meta` that holds the call's context, such as the project folder. See `tools.Scope`.
SCOPE = "popup-mcp/scope"
