"""The `popup-mcp` command line. Each command's module is imported only when it runs."""

import argparse
import gc
import io
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from functools import partial
from importlib import import_module
from typing import Any

from popup_broker.flags import add_window_flags, check_values
from popup_broker.hooks.command import hook, read_event
from popup_broker.hosts import NAMES
from popup_broker.install import ONLY_FOLLOW
from popup_protocol import UserFacingError


def main(argv: Sequence[str], event: bytes | None = None) -> int:
    """Run a command line, and return its exit status. `event` is a hook's stdin, if that has been read already."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = _parse(argv)
    if options.command == "hook":
        return hook(options, read_event() if event is None else event)
    module, function = options.run.split(":")
    # Pause garbage collection during the imports, where it frees nothing and takes a sixth of the start-up time.
    gc.disable()
    run = getattr(import_module(f"popup_broker.commands.{module}"), function)
    from popup_protocol.discovery.migrations import migrate

    migrate()
    gc.freeze()
    gc.enable()
    try:
        return int(run(options))
    except KeyboardInterrupt:
        return 130
    except (UserFacingError, OSError) as error:
        print(f"popup-mcp: {error}", file=sys.stderr)
        return 2


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments. A usage error exits with 2, but with 0 in a hook, because some hosts read 2 as "deny"."""
    parser, flags, complaint = _parser(only_hook="hook" in argv[:1]), argparse.Namespace(), io.StringIO()
    try:
        with redirect_stderr(complaint):
            parser.parse_args(argv, flags)
            try:
                check_values(flags)
            except ValueError as error:
                parser.error(str(error))
    except SystemExit as stop:
        if flags.command == "hook":
            raise SystemExit(0) from None
        print(complaint.getvalue(), end="", file=sys.stderr)
        # If parsing failed before the command's name, the word "hook" may be the command or a mere value. Exit with 1,
        # which is neither a hook's "deny" (2) nor a script's "yes" (0).
        is_in_doubt = stop.code and flags.command is None and "hook" in argv
        raise SystemExit(1 if is_in_doubt else stop.code) from None
    return flags


def _parser(only_hook: bool = False) -> argparse.ArgumentParser:
    """Build the parser. `only_hook` skips most commands, because adding them would slow each hook by 10 ms."""
    parser = argparse.ArgumentParser(
        prog="popup-mcp",
        description="Lets agents ask you in one shared desktop window. With no command, serves MCP on stdio.",
    )
    parser.set_defaults(run="serve:serve")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version and exit")
    add_window_flags(parser, default=None)
    parser.add_argument(
        "--max-wait-seconds",
        metavar="N",
        help="return `pending` after N seconds and keep the dialog; 0 never (default: by host)",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    if not only_hook:
        _add_commands(partial(_add_command, commands))
    summary = "for a host's hooks: show the event on stdin, and print the answer"
    hooked = _add_command(commands, "hook", "", summary, asks=True)
    hooked.add_argument("host", metavar="HOST", help="claude-code, opencode, codex, gemini or copilot")
    hooked.add_argument(ONLY_FOLLOW, action="store_true", help="update the list of agents, and show no prompt")

    link = _add_command(commands, "link", "link:link")
    link.add_argument("host", choices=NAMES)
    link.add_argument("--pid", type=int)
    link.add_argument("--attached", action="store_true")
    return parser


def _add_command(commands: Any, name: str, run: str, summary: str = "", asks: bool = False) -> argparse.ArgumentParser:
    """Add a command that calls `run`, given as "module:function". With `asks`, it also takes the window's flags.

    Give no summary to a command that only programs run, so that --help does not list it.
    """
    texts = {"help": summary, "description": summary} if summary else {}
    added: argparse.ArgumentParser = commands.add_parser(name, **texts)
    added.set_defaults(run=run)
    if asks:
        add_window_flags(added, default=argparse.SUPPRESS)
    return added


def _subcommands_of(parent: argparse.ArgumentParser) -> Callable[..., argparse.ArgumentParser]:
    """Return a function that adds a subcommand to `parent`."""
    return partial(_add_command, parent.add_subparsers(title="commands", metavar="COMMAND", required=True))


def _add_commands(command: Callable[..., argparse.ArgumentParser]) -> None:
    command("tour", "tour:tour", "try the list, a reply, a permission and the phone, with pretend agents")
    command("demo", "demo:demo", "ask a sample questionnaire and confirmation as an MCP client", asks=True)

    ask = command("ask", "script:ask", "ask from a script; exit 0 answered, 1 cancelled, 2 failed", asks=True)
    ask.add_argument("question", metavar="QUESTION")
    ask.add_argument("options", metavar="OPTION", nargs="*", help="two or more; with none, the answer is free text")
    ask.add_argument("--multi", action="store_true", help="allow several options")
    ask.add_argument("--lines", action="store_true", help="with --multi, print a label a line")
    ask.add_argument("--strict", action="store_true", help="offer no Other, so that the answer is always an option")
    kinds = ask.add_mutually_exclusive_group()
    for kind, summary in (
        ("number", "ask for a number, and print it in plain form"),
        ("path", "ask for a path, with completion and a picker"),
        ("secret", "ask in a masked field, print the value, and keep it nowhere"),
    ):
        kinds.add_argument(f"--{kind}", dest="kind", action="store_const", const=kind, help=summary)
    ask.add_argument("--min", metavar="N", help="with --number, the least that can be submitted")
    ask.add_argument("--max", metavar="N", help="with --number, the most")
    ask.add_argument(
        "--default", metavar="TEXT", action="append", help="the starting text, or an option to start chosen"
    )
    ask.add_argument("--placeholder", metavar="TEXT", help="a hint in the empty field")
    confirm = command("confirm", "script:confirm", "confirm from a script; exit 0 yes, 1 no, 2 failed", asks=True)
    confirm.add_argument("message", metavar="MESSAGE")
    confirm.add_argument("--title", help="the heading above the message")
    confirm.add_argument("--danger", action="store_true", help="show it in red, with the focus on cancel")
    for script in (ask, confirm):
        script.add_argument("--topic", help="the window's title (default: this folder's name)")
        script.add_argument("--details", metavar="MARKDOWN", help="context to show, such as a diff; - reads stdin")
        script.add_argument("--image", metavar="FILE", action="append", help="a picture to show; may be repeated")
        script.add_argument("--json", action="store_true", help="print the tool's whole result")

    review = command("review", "review:review", "review a diff or plan; exit 0 approved, 1 not, 2 failed", asks=True)
    review.add_argument("file", metavar="FILE", nargs="?", help="a diff or Markdown (default, or -: stdin)")
    review.add_argument("--topic", help="the window's title (default: this folder's name)")
    review.add_argument("--title", help="a line above the content")
    review.add_argument("--format", choices=("diff", "markdown"), help="(default: detected)")
    review.add_argument("--json", action="store_true", help="print the tool's whole result")

    notify = command("notify", "script:notify", "show a toast; exit 0 shown, 2 failed", asks=True)
    notify.add_argument("message", metavar="MESSAGE")
    notify.add_argument("--level", choices=("info", "success", "warning", "error"), help="(default: info)")
    notify.add_argument("--progress", metavar="PERCENT", help="from 0 to 100")
    notify.add_argument("--topic", help="its title; it replaces the last toast with it (default: this folder's name)")
    status = command("status", "presence:status", "count what waits and what is unread, without starting the window")
    status.add_argument("--json", action="store_true", help="print one object, for status bars")
    agents = command("agents", "agents:agents", "list every agent and its state, without starting the window")
    agents.add_argument("--json", action="store_true", help="print one object a line")
    dnd = command("dnd", "presence:dnd", "turn do not disturb on or off, or on for some minutes")
    dnd.add_argument("state", metavar="on|off|MINUTES")

    for name, summary in (("install", "add popup-mcp to"), ("uninstall", "remove popup-mcp from")):
        edit = command(name, f"install:{name}", f"{summary} the configuration of MCP hosts")
        names = ", ".join(NAMES)
        edit.add_argument("hosts", metavar="HOST", nargs="*", help=f"{names} (default: all that are present)")
        edit.add_argument("--dry-run", action="store_true", help="show the changes and make none")
        prompts = "also bring the hosts' own prompts to the window" if name == "install" else "remove only the hooks"
        edit.add_argument("--prompts", action="store_true", help=prompts)

    command("doctor", "doctor:doctor", "check everything that a popup needs")

    history = command("history", "history:history", "list past requests and answers, newest first")
    history.add_argument("words", metavar="WORD", nargs="*", help="list only entries that hold all of these")
    history.add_argument("--json", action="store_true", help="print one object a line")

    assistant = command("assistant", "", "ask the assistant about this folder, store its key, or start afresh")
    action = _subcommands_of(assistant)
    ask = action("ask", "assistant:ask", "ask about this folder; exit 0 replied, 2 failed")
    ask.add_argument("text", metavar="TEXT", nargs="+")
    key = action("key", "assistant:key", "store the service's key, from stdin")
    key.add_argument("--forget", action="store_true", help="remove the stored key")
    action("clear", "assistant:clear", "delete the conversation")
    action("serve", "assistant:serve")
    action("tools", "assistant:tools")
    action("reap", "assistant:reap").add_argument("mark")

    pair = command("pair", "pairing:pair", "make a key with which another machine can ask in this window")
    pair.add_argument("name", metavar="NAME")
    pair.add_argument("--json", action="store_true", help="print the token and port as JSON")
    command("unpair", "pairing:unpair", "revoke a machine's key").add_argument("name", metavar="NAME")
    connect = command("connect", "pairing:connect", "on the other machine: read a token from stdin and keep it")
    connect.add_argument("--port", type=int, help="the tunnel's port here, if it differs from the desktop's")
    connect.add_argument("--forget", action="store_true", help="go back to this machine's own window")
    _add_phone_commands(command("phone", "", "answer from a phone, or from any browser"))


def _add_phone_commands(phone: argparse.ArgumentParser) -> None:
    action = _subcommands_of(phone)
    on = action("on", "phone:on", "serve the page, now and after restarts")
    fronts = on.add_mutually_exclusive_group()
    for front, summary in (
        ("tailscale", "to your own devices, through Tailscale"),
        ("funnel", "to the whole internet, through Tailscale Funnel"),
        ("wifi", "on this network only, with a certificate of its own"),
    ):
        fronts.add_argument(f"--{front}", dest="front", action="store_const", const=front, help=summary)
    fronts.add_argument("--url", help="the origin that your own HTTPS proxy gives it, or http://localhost:N")
    on.add_argument("--port", type=int, metavar="N", help="the port to listen on")
    action("off", "phone:off", "stop serving the page")
    action("pair", "phone:pair", "add a phone")
    listing = action("list", "phone:list_phones", "list the phones")
    listing.add_argument("--json", action="store_true", help="print one object a line")
    action("remove", "phone:remove", "revoke a phone's key").add_argument("name", metavar="NAME")
    action("relay", "phone_relay:relay")


class _PrintVersion(argparse.Action):
    """The `--version` action. Unlike argparse's own, it looks up the version only when the flag is used."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from popup_protocol.version import release

        print(f"popup-mcp {release()}")
        parser.exit()
