"""Editing hosts' files, checking them, and undoing the edits. Nothing here knows a particular host."""

# `doctor` sets this variable to a file's path to test a hook. The hook then only writes its event to that file.
TRIAL_VARIABLE = "POPUP_MCP_HOOK_TRIAL"
# With this flag, a hook only updates the list of agents and shows no prompt. It is for hosts that ignore its reply.
ONLY_FOLLOW = "--only-follow"
