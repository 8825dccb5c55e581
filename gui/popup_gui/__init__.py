"""The GUI process: one window and one tray icon for all brokers."""
