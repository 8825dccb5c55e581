"""What each request must show on the screen. The cases come from the manual, the parser and the hosts' events."""

import json
import re
import shlex
import shutil
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw

from popup_broker.cli import _parser
from popup_broker.commands.demo import sample_calls
from tests.harness import host_events as events
from tests.harness.desktop import Desktop
from tests.harness.links import ToyHost
from tests.harness.machine import Machine, kill
from tests.harness.reading import still_picture, unseen
from tests.harness.waiting import until

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])
PROJECT = "shop-api"
DIFF = "--- a/pay.py\n+++ b/pay.py\n@@ -14 +14 @@\n-retries = never\n+retries = three\n"
PLAN = "# Retry failed charges\n\n1. Add a unique key.\n2. Retry three times.\n"
SOURCE = "import gateway\n\n\ndef charge(order):\n    log(order)\n    return gateway.post(order)\n\n\nready = True\n"
PICTURE_SAYS = "Orders chart"
KINDS = {"ask": "ask-user-question", "confirm": "confirm-action", "review": "request-review", "notify": "notify-user"}
BUTTONS = {
    "ask-user-question": ("Cancel", "Submit"),
    "confirm-action": ("Cancel", "Confirm"),
    "request-review": ("Approve", "Request changes"),
    "host-permission": ("Allow once", "Deny"),
    "host-question": ("Submit",),
    "notify-user": (),
}
# These kinds stay on the screen after their program has ended.
LINGERING = ("notify-user", "session")


@dataclass(frozen=True)
class Sight:
    """One request, and what a person must be able to read of it without scrolling."""

    name: str
    kind: str
    # Given a machine, it sends the request and returns a function that withdraws it.
    start: Callable
    texts: tuple
    buttons: tuple
    # Pairs of a command and a flag. The command of the MCP server is "".
    flags: frozenset = frozenset()
    # The texts of a questionnaire's later steps.
    later_steps: tuple = ()


def lines_of(content):
    """A diff's changed lines, or every line of any other text."""
    if content.startswith("--- "):
        return [line[1:] for line in content.splitlines()[2:] if line[0] in "+-"]
    return [line.lstrip("#1234567890. ") for line in content.splitlines() if line.strip()]


def _flags(command, words):
    return frozenset((command, word) for word in words if word.startswith("--"))


def _window_texts(options):
    return [options.header_text] if options.header_text else []


def command(line, *also):
    """A command line. What it must show is taken from the parser's result, and `also` adds what its flags imply."""
    words = shlex.split(line)
    options, kind = _parser().parse_args(words), KINDS[words[0]]
    given = vars(options)
    texts = [options.topic or PROJECT, *_window_texts(options) * (kind not in LINGERING), *also]
    texts += [given.get(name) for name in ("question", "message", "title", "placeholder", "min", "max")]
    texts += [*given.get("options", ()), *(given.get("default") or ()), *[PICTURE_SAYS] * bool(given.get("image"))]
    texts += lines_of(DIFF if given.get("details") == "-" else given.get("details") or "")
    texts += [f"{given['progress']}%"] if given.get("progress") else []
    if words[0] == "review":
        texts += lines_of(PLAN if options.file == "plan.md" else DIFF)

    def start(machine):
        with (machine.project / "changes.diff").open() as changes:
            return machine.start("popup-mcp", *words, stdin=changes).terminate

    return Sight(line, kind, start, tuple(filter(None, texts)), BUTTONS[kind], _flags(words[0], words))


def _texts_in(value, key=""):
    if isinstance(value, dict):
        return [text for name, inner in value.items() for text in _texts_in(inner, name)]
    if isinstance(value, list):
        return [text for inner in value for text in _texts_in(inner, key)]
    shown = (
        "topic",
        "title",
        "message",
        "question",
        "options",
        "label",
        "description",
        "details",
        "content",
        "preview",
    )
    return [line for line in lines_of(value) if not line.startswith("```")] if key in shown else []


def tool(name, kind, arguments, flags=""):
    """A call of an MCP tool."""
    words = shlex.split(flags)
    first, *later = arguments.get("questions") or [{}]
    texts = _texts_in(arguments | {"questions": first}) + _window_texts(_parser().parse_args(words))
    buttons = ("Cancel", "Next") if later else BUTTONS[kind]
    if kind == "confirm-action":
        buttons = arguments.get("cancelLabel", "Cancel"), arguments.get("confirmLabel", "Confirm")

    def start(machine):
        agent = machine.agent(*words, sdk=False)
        agent.call(kind, arguments)
        return agent.process.terminate

    return Sight(name, kind, start, tuple(texts), buttons, _flags("", words), tuple(map(_texts_in, later)))


def hook(name, kind, host, event_in, *texts, flags=""):
    """An event of a host. `event_in` makes it from the project's folder."""
    words = shlex.split(flags)

    def start(machine):
        return events.start_hook(machine, host, event_in(machine.project), *words).terminate

    return Sight(name, kind, start, texts, BUTTONS[kind], _flags("hook", words))


def claude_asks(name, kind, tool_name, given, *texts, suggests=(), flags=""):
    def event_in(folder):
        whole = json.loads(json.dumps(given).replace("FOLDER", str(folder)))
        return events.claude("PermissionRequest", tool_name, whole, folder, permission_suggestions=list(suggests))

    return hook(name, kind, "claude-code", event_in, *texts, flags=flags)


def _end_a_turn(machine, opens_page=True):
    machine.start_gui()
    host = ToyHost(machine)
    host.do("busy", "begin_turn", "Speed up the build")
    host.do("s", "begin_turn", "Retry failed charges")
    host.do("s", "end_turn", "finished", "Every test passes")
    until(lambda: machine.status()["unread"], "the turn's end")
    if opens_page:
        machine.run("popup-mcp-gui")
        until(lambda: not machine.status()["unread"] and len(machine.desktop.windows()) == 1, "the page alone")

    def end():
        # The link goes first, because it would restart the GUI.
        for process in (host.link, host.process):
            process.kill()
            process.wait()

    return end


def _review_again(machine):
    agent = machine.agent(sdk=False)
    first = agent.call("request-review", {"topic": "First try", "content": DIFF})
    machine.answer("First try", "Down", "c")
    machine.desktop.type("Make it five\n2\n")
    first.result()
    until(lambda: not machine.desktop.windows(), "the window to go")
    agent.call("request-review", {"topic": "Second try", "content": DIFF.replace("three", "seven")})
    return agent.process.terminate


def from_the_manual():
    """Every command line that opens a window, and every tool's example, on every page."""
    found = {}
    for page in PAGES:
        # Blocks of plain text hold output and diagrams.
        text = re.sub(r"^```text\n.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)
        for piped, name, rest in re.findall(rf"(\| )?popup-mcp ({'|'.join(KINDS)})\b([^`)|#\n]*)", text):
            # Without arguments or input, the page only names the command.
            if piped or rest.strip():
                line = (name + rest).strip().replace("$target", "production")
                found[line] = command(line)
        for block in re.finditer(r'^```json\n(\{\s*"topic".*?)^```', text, re.MULTILINE | re.DOTALL):
            kind = re.findall(r"^## `(.+)`", text[: block.start()], re.MULTILINE)[-1]
            arguments = json.loads(block[1])
            found[block[1]] = tool(f"{page.name} {kind} {arguments['topic']}", kind, arguments)
    return list(found.values())


WINDOW_FLAGS = "--header-text Nightly --ui-timeout-seconds 900 --ui-lang en"
PATCH = "*** Begin Patch\n*** Update File: charge.py\n@@\n-    log(order)\n+    audit(order)\n*** End Patch\n"
CHINESE = {"question": "部署到哪里", "options": ["测试环境", "生产环境"]}
DEMO = sample_calls("en")["ask-user-question"]

STRICT = command('ask "Deploy where?" staging production --strict')
EDIT = claude_asks(
    "an edit",
    "host-permission",
    "Edit",
    {"file_path": "FOLDER/charge.py", "old_string": "gateway.post(order)", "new_string": "queue.send(order)"},
    *("charge.py", "return gateway.post(order)", "return queue.send(order)"),
    suggests=[events.ACCEPT_EDITS],
)
SIGHTS = [
    *from_the_manual(),
    STRICT,
    command('ask "Which extras?" backups metrics --multi --lines --default metrics --json', "Choose any", "Other"),
    command('ask "Which extras?" backups metrics --multi --strict', "Choose any"),
    command(f'ask "Which branch?" --placeholder "such as main" {WINDOW_FLAGS}'),
    command('ask "Which branch?" --default release --details "The last build failed."'),
    command('ask "How many workers?" --number --min 24 --max 96'),
    command('ask "Which folder?" --path'),
    command('ask "Your test key?" --secret --topic Payments'),
    command('ask "Does this look right?" good wrong --image chart.png'),
    command(f'confirm "Every table goes." --title "Drop the database?" --danger --json {WINDOW_FLAGS}'),
    command('confirm "Publish this?" --image chart.png --topic Report'),
    command(f'review changes.diff --format diff --title "Is this safe?" --topic Retries --json {WINDOW_FLAGS}'),
    command("review plan.md --format markdown"),
    command(f'notify "Copying the tables" --progress 62 --level warning --topic Migration {WINDOW_FLAGS}'),
    Sight(
        "demo",
        "ask-user-question",
        lambda machine: machine.start("popup-mcp", "demo", *WINDOW_FLAGS.split()).terminate,
        ("Nightly", DEMO["questions"][0]["question"], DEMO["questions"][0]["options"][0]["label"]),
        ("Cancel", "Next"),
        _flags("demo", WINDOW_FLAGS.split()),
    ),
    tool(
        "own labels",
        "confirm-action",
        {"topic": "Tidy", "title": "Drop it?", "message": "For good.", "confirmLabel": "Remove", "cancelLabel": "Keep"},
        f"{WINDOW_FLAGS} --max-wait-seconds 0",
    ),
    replace(
        tool("Chinese", "ask-user-question", {"topic": "发布", "questions": [CHINESE]}, "--ui-lang zh"),
        buttons=("取消", "提交"),
    ),
    EDIT,
    claude_asks(
        "a command",
        "host-permission",
        "Bash",
        events.MIGRATION,
        *("Nightly", "alembic upgrade head", "pytest tests/refunds -q"),
        suggests=[events.RULES],
        flags=WINDOW_FLAGS,
    ),
    claude_asks(
        "a new file", "host-permission", "Write", {"file_path": "FOLDER/new.py", "content": "workers = many\n"},
        "new.py", "workers = many",
    ),
    claude_asks("a fetch", "host-permission", "WebFetch", {"url": "https://example.org/guide"}, "example.org/guide"),
    claude_asks(
        "a tool", "host-permission", "mcp__tracker__create_issue", {"title": "Refunds fail"},
        "create_issue", "Refunds fail"
    ),
    claude_asks("a plan", "request-review", "ExitPlanMode", {"plan": PLAN}, *lines_of(PLAN)),
    hook(
        "a plan's mode", "request-review", "claude-code",
        lambda folder: events.claude(
            "PermissionRequest", "ExitPlanMode", {"plan": PLAN}, folder, transcript_path=str(folder / "plan.md")
        ),
        "After Approve", "Ask before each edit", "Add a unique key",
    ),
    Sight(
        "a second review", "request-review", _review_again,
        ("since your last review", "retries = three", "retries = seven", "Make it five", "Lines changed", "Show all"),
        BUTTONS["request-review"],
    ),
    claude_asks(
        "a dangerous command", "host-permission", "Bash", {"command": "git push --force origin release"},
        "origin release", "remote branch",
    ),
    claude_asks(
        "a host's question", "host-question", "AskUserQuestion", {"questions": [events.QUEUE]}, "Which queue?", "Redis"
    ),
    hook(
        "a patch", "host-permission", "codex",
        lambda folder: events.codex("PermissionRequest", "apply_patch", {"command": PATCH}, folder=folder),
        "charge.py", "log(order)", "audit(order)",
    ),
    Sight("a turn's toast", "session", lambda machine: _end_a_turn(machine, False), ("Every test passes",), ()),
    Sight(
        "a session's page", "session", _end_a_turn,
        ("Every test passes", "Retry failed charges", "Speed up the build", "Your turn"), ("Send",),
    ),
]  # fmt: skip


class Screen:
    """A desktop of 1366×768, on which one GUI shows one request after another."""

    def __init__(self, machine, folder, theme, text_size):
        self.machine, self.desktop, self._folder, self._scale = machine, machine.desktop, folder, text_size / 100
        machine.settings(f'theme = "{theme}"\ntext_size = {text_size}\nmotion = false\n')
        for name, text in (("changes.diff", DIFF), ("plan.md", PLAN), ("charge.py", SOURCE)):
            (machine.project / name).write_text(text)
        chart = Image.new("RGB", (360, 120), "white")
        ImageDraw.Draw(chart).text((50, 35), PICTURE_SAYS, "black", font_size=36)
        chart.save(machine.project / "chart.png")
        _, self._terminal = self.desktop.terminal(folder / "typed.txt")

    def unseen(self, sight):
        """What cannot be read of a request. The picture that was read is kept if anything is missing."""
        withdraw = sight.start(self.machine)
        try:
            window = until(lambda: next(iter(self.desktop.windows()), None), "a window", 40)
            if sight.kind not in LINGERING:
                until(self.machine.reach, "the keyboard to go live")
            missing = self._unseen_in(window, sight.texts, sight.buttons)
            for texts in sight.later_steps:
                self.desktop.press("Right")
                missing += self._unseen_in(window, texts, ("Next",))
            return missing
        finally:
            self._clear(sight, withdraw)

    def _unseen_in(self, window, texts, buttons):
        picture = still_picture(self.desktop, window)
        if missing := unseen(picture, texts, buttons, self._scale):
            # Parts of a request are drawn after its first frame.
            first, picture = picture, still_picture(self.desktop, window)
            missing = missing if picture == first else unseen(picture, texts, buttons, self._scale)
        if missing:
            path = self._folder / f"unseen-{len(list(self._folder.glob('*.png')))}.png"
            picture.save(path)
            print(f"{missing} cannot be read in {path}")
        return missing

    def _clear(self, sight, withdraw):
        # A window that has the keyboard would stay for two seconds, to say why its request left.
        self.desktop.run("xdotool", "windowactivate", "--sync", self._terminal)
        withdraw()
        if sight.kind not in LINGERING:
            with suppress(TimeoutError):
                until(lambda: not self.desktop.windows(), "the window to go", 5)
        # A toast that has faded leaves its turn or notice unread, which the next case would find in the list.
        if self.desktop.windows() or sight.kind in LINGERING:
            # A hook's link would list its session again, above the one that the next case looks at.
            for link in self.machine.links():
                kill(link)
            self.machine.kill_gui()
            shutil.rmtree(self.machine.state / "data", ignore_errors=True)
            until(lambda: not self.desktop.windows(), "the window to go")


@contextmanager
def screen(folder, theme, text_size):
    with Desktop("1366x768") as desktop, Machine(folder / "home", desktop) as machine:
        yield Screen(machine, folder, theme, text_size)
