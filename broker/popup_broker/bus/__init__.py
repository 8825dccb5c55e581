"""Open requests, and the connection that takes them to the GUI."""
