"""Applies the settings to the GUI, and registers the GUI to start at login."""
