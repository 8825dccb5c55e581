"""The windows that requests appear in."""
