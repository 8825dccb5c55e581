"""Where `popup-mcp` starts. A hook runs on every tool call, so it does not wait for the command line's imports."""

import sys

from popup_broker.hooks.command import hook, is_hook


def main() -> int:
    if is_hook(sys.argv[1:]):
        return hook(sys.argv[1:])
    from popup_broker import cli

    return cli.main()
