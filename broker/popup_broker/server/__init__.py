"""The MCP side: tool calls in, results out."""
