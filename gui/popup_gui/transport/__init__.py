"""The socket on which the GUI talks to brokers."""
