"""The MCP hosts that popup-mcp knows, and their configuration files."""
