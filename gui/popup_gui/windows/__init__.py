"""The GUI's windows: for requests, toasts, the history, the settings and adding a phone."""
