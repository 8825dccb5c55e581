"""The tray icon, its menu, and alerts."""
