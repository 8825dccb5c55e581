"""Copilot CLI. Prompts come from extension.mjs, because Copilot's permission hook runs even when nothing is asked."""

SIGNS = (b'"popup.asked"',)
HAS_FOLLOWER = True
# The variable that gives a hook Copilot's pid. Our extension sets it, because Copilot is not the parent of the hooks
# that the extension runs.
PID_VARIABLE = "POPUP_MCP_COPILOT_PID"
