"""A seeded simulation of brokers, the GUI and a person. It runs the real bus, messages, inbox and journal."""
