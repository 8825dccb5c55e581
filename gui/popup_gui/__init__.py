"""The visible half: one window and one tray icon for all brokers."""
