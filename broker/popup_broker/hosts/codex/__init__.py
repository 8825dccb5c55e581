"""Codex."""

SIGNS = (b'"PermissionRequest"', b'"PopupDaemonRequest"')
HAS_FOLLOWER = True
# The event name that our link uses when it runs a hook to show a prompt from Codex's daemon.
DAEMON_REQUEST = "PopupDaemonRequest"
# The environment variable in which our link passes the daemon's pid to the hooks that it runs.
PID_VARIABLE = "POPUP_MCP_CODEX_PID"
