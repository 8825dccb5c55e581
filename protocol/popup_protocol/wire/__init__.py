"""The messages between brokers and the GUI, and the socket that carries them."""

# How many parent processes an asker may name. It is here so that a hook can read it without the message models.
MOST_ANCESTORS = 32
