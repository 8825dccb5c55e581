"""The tray icon, and the small windows that open from it."""
