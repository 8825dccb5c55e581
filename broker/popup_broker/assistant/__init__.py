"""The assistant: a headless process that reads and explains. It cannot reach the window's socket."""
