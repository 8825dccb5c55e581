"""Photographs the phone's page in Chromium. With no flags it rewrites the page's pictures in docs/images."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

from popup_protocol.language import translator
from scripts.answer_scenes import LAYOUTS, mock_up
from scripts.review_scene import DIFF, PLAN
from tests.harness import host_events as events
from tests.harness.browser import Handset, chromium, finish_turn_with_changes
from tests.harness.links import ToyHost
from tests.harness.machine import Machine
from tests.harness.phone import Served

DOCS = Path(__file__).parent.parent / "docs" / "images"
IN_DOCS = ("list", "permission", "review", "turn")
QUICK_REPLIES = {"en": ["Go on", "Commit it"], "zh": ["继续", "提交吧"]}
CHINESE = {
    "Run the migration": "执行迁移",
    "Retry failed charges": "重试失败的扣款",
    "Retry failed charges with backoff, and add tests.": "给失败的扣款加上退避重试，并补上测试。",
    "All 212 tests pass. `charge()` now retries **three times**, after 1, 2 and 4 seconds.\n\n"
    "Refunds do not retry yet. Shall I do the same there?": "212 个测试全部通过。`charge()` 现在会在 1、2、4 秒后"
    "重试**三次**。\n\n退款还不会重试。那里也要这样改吗？",
    "Yes, refunds too.": "要，退款也加上。",
    "Review the retries": "审阅重试逻辑",
    "The load balancer gives up at 20 s.": "负载均衡器 20 秒就会断开。",
    "Rework the login": "登录模块重构",
    "Where should sessions be kept?": "会话保存在哪里？",
    "Already in production": "已在生产环境使用",
    "One service fewer to run": "少维护一个服务",
    "Dashboard charts": "仪表盘图表",
    "Move the DNS records": "迁移 DNS 记录",
}


def as_own_host(machine, event):
    """Runs a hook below a process of its own. This script would otherwise count as the host of every agent."""
    code = "import subprocess, sys; subprocess.run([sys.argv[1], 'hook', 'claude-code'], input=sys.argv[2].encode())"
    nowhere = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    machine.start("python", "-c", code, machine.programs / "popup-mcp", json.dumps(event), **nowhere)


def screens(phone, language):
    """Leads the page through every screen, and yields the name of each."""
    served, page, tr = phone.served, phone.page, translator(language)
    machine = served.machine
    words = [chinese if language == "zh" else english for english, chinese in CHINESE.items()]
    migrate, retry, instruction, message, go_on, review, comment, login, where, in_use, fewer, charts, dns = words

    page.goto(served.origin)
    phone.sees(tr("Pair this phone"))
    yield "unpaired"
    pairing = served.begin_pairing()
    page.goto(pairing.link)
    phone.sees(tr("Compare the digits"))
    yield "digits"
    pairing.digits()
    pairing.decide()
    phone.sees(tr("up to date"))
    yield "empty"

    host = ToyHost(machine)
    finish_turn_with_changes(machine, host, retry, instruction, message)
    host.do("dns", "update", title=dns)
    host.do("dns", "begin_turn", dns)
    host.do("dns", "end_turn", "failed", "", "已达到速率限制" if language == "zh" else "Rate limit reached")
    host.do("charts", "update", title=charts)
    host.do("charts", "begin_turn", charts)
    host.do("charts", "work", "editing", "src/Chart.tsx")
    host.do("charts", "update", progress=(3, 7))
    as_own_host(machine, events.claude_command(migrate, folder=machine.project))
    phone.sees(migrate)
    codex = machine.agent(sdk=False, name="codex-mcp-client")
    codex.call("request-review", {"topic": review, "content": DIFF})
    options = [{"label": "Redis", "description": in_use}, {"label": "PostgreSQL", "description": fewer}]
    agent = machine.agent(sdk=False, name="opencode", project="web-app")
    question = agent.ask(login, {"question": where, "options": options})
    phone.sees(login)
    yield "list"

    phone.open(migrate)
    phone.choose(tr("Allow once"))
    yield "permission"
    page.goto(f"{served.origin}/#/")
    phone.open(review)
    page.locator(".line", has_text="TIMEOUT = 30").tap()
    page.keyboard.insert_text(comment)
    phone.choose(tr("Request changes"))
    yield "review"
    phone.role("button", tr("{count} files").format(count=4)).tap()
    yield "files"
    page.goto(f"{served.origin}/#/")
    phone.open(retry)
    phone.sees(tr("Review the changes"))
    phone.type(tr("Reply"), go_on)
    yield "turn"
    page.get_by_text(tr("Review the changes")).tap()
    phone.sees("TIMEOUT = 30")
    yield "changes"
    page.goto(f"{served.origin}/#/")
    phone.open(charts)
    yield "working"
    phone.role("button", tr("Stop")).tap()
    yield "stop"

    pictures = [{"label": name, "image": mock_up(machine.project, name)} for name in LAYOUTS]
    several = {"question": "Which `checks`?", "multiSelect": True, "options": ["Lint", "Types"]}
    number = {"question": "How many workers?", "type": "number", "min": 1, "max": 8}
    agent.confirm("Staging", title="Drop the staging database?", message="It holds 14 tables.", danger=True)
    agent.ask("Layout", {"question": "Which layout?", "options": pictures})
    agent.ask("Settings", several, number, {"question": "Where?", "type": "path"})
    agent.ask("Token", {"question": "Your API token?", "type": "secret"})
    agent.call("request-review", {"topic": "Plan", "content": PLAN})
    push = {"command": "git fetch &&\n  git push --force origin release", "description": "Release"}
    edit = {"file_path": str(machine.project / "charge.py"), "old_string": "30", "new_string": "20"}
    for tool, given in ("Bash", push), ("Edit", edit):
        event = events.claude("PermissionRequest", tool, given, machine.project, session=tool)
        as_own_host(machine, event | {"permission_suggestions": [events.ACCEPT_EDITS]})
    for title in ("Staging", "Layout", "Settings", "Token", "Plan", "Release", "charge.py"):
        page.goto(f"{served.origin}/#/")
        phone.open(page.locator(".row .title", has_text=title).first.inner_text())
        yield title.lower().removesuffix(".py")

    page.goto(f"{served.origin}/#/")
    phone.open(login)
    phone.choose("Redis")
    phone.type(tr("Anything else the agent should know?"), go_on)
    phone.context.set_offline(True)
    phone.sees(tr("Your draft is kept."))
    yield "offline"
    phone.context.set_offline(False)
    question.cancel()
    phone.sees(tr("What you wrote was not sent, and is kept."))
    yield "withdrawn"
    page.reload()
    phone.sees(tr("Copy"))
    yield "leftover"


def photograph(language, theme, size=(390, 780), only=None):
    """The pictures by name."""
    pictures = {}
    with tempfile.TemporaryDirectory() as home, Machine(home) as machine, chromium() as browser:
        machine.settings(f'language = "{language}"\nquick_replies = {QUICK_REPLIES[language]}\n')
        phone = Handset(browser, Served(machine), size, theme, language)
        for name in screens(phone, language):
            phone.page.wait_for_timeout(800)  # Code gets its colours, and the sending button becomes ready.
            pictures[name] = phone.picture()
            if only and pictures.keys() >= set(only):
                break
        for complaint in (*machine.complaints(), *phone.faults):
            print("complaint:", complaint)
    return {name: pictures[name] for name in only or pictures}


def side_by_side(pictures, gap=40):
    width, height = pictures[0].size
    strip = Image.new("RGB", ((width + gap) * len(pictures) + gap, height + 2 * gap), "#4a4a6b")
    corners = Image.new("L", (width, height))
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, width, height), gap, "white")
    for at, picture in enumerate(pictures):
        strip.paste(picture, (gap + at * (width + gap), gap), corners)
    return strip.reduce(2)


def for_docs():
    for language in ("en", "zh"):
        pictures = photograph(language, "dark", only=IN_DOCS)
        side_by_side([*pictures.values()]).save(DOCS / f"phone-{language}-dark.png", optimize=True)
        side_by_side([pictures["list"]]).save(DOCS / f"handset-{language}-dark.png", optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, help="write every screen into this folder, and leave the docs alone")
    parser.add_argument("--language", choices=("en", "zh"), default="en")
    parser.add_argument("--theme", choices=("dark", "light"), default="dark")
    parser.add_argument("--size", default="390x780")
    flags = parser.parse_args()
    if not flags.into:
        for_docs()
        return
    flags.into.mkdir(parents=True, exist_ok=True)
    size = tuple(map(int, flags.size.split("x")))
    for at, (name, picture) in enumerate(photograph(flags.language, flags.theme, size).items()):
        picture.save(flags.into / f"{at:02}-{name}-{flags.language}-{flags.theme}.png")


if __name__ == "__main__":
    main()
