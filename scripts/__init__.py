"""Commands for working on popup-mcp. The Makefile runs them."""
