"""The entry point of `popup-mcp`."""

import os
import sys

from popup_broker.hooks import command, following


def main() -> int:
    if sys.platform == "win32":
        # Stop Windows from looking for `git` or `node` in the working folder, which may be an untrusted project.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    arguments, event = sys.argv[1:], None
    # Fast path: hosts run `popup-mcp hook HOST` on every tool call, and most events show no prompt. Forward those
    # from here, because importing the argument parser would double their run time.
    if arguments[:1] == ["hook"] and arguments[1:] and not {"-h", "--help"} & set(arguments):
        event = command.read_event()
        if not command.may_need_work(arguments[1], event):
            following.pass_to_link(arguments[1], event)
            return 0
    from popup_broker import cli

    return cli.main(arguments, event)
