"""The GUI's end of the wire."""
