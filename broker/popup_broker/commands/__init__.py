"""The subcommands of `popup-mcp`."""
