"""The request and the typed result of each tool."""
