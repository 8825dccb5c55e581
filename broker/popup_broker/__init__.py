"""The broker, which has no window: an MCP server for one agent, the hooks and the command line."""
