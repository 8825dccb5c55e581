"""What the broker and the GUI share: messages, tool models and stored formats. No Qt, no mcp."""
