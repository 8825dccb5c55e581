"""`popup-mcp hook HOST`: a host's own permission prompts, questions and plans, shown in the window."""
