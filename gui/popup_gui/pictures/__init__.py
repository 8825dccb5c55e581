"""Reading, scaling and encoding pictures."""
