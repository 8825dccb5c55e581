"""The headless half: an MCP server for one agent, and the command line."""
