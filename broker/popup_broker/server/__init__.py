"""The MCP server: it lists the tools, and turns each tool call into a request and its result."""
