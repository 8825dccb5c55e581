"""The subcommands of `popup-mcp`. Each returns its exit status, or raises UserFacingError to exit with 2."""
