"""Code shared by the broker and the GUI: messages, tool models and file formats. It imports neither Qt nor mcp."""


class UserFacingError(Exception):
    """An error whose message is written for the user. If a command raises one, the message is printed."""
