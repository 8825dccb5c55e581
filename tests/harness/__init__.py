"""Real processes on a real X server, for the tests and for the scripts."""
