"""The subcommands of `popup-mcp`."""

import sys


def fail(reason: object) -> int:
    """Say why the command failed, and return the exit status for that."""
    print(f"popup-mcp: {reason}", file=sys.stderr)
    return 2
