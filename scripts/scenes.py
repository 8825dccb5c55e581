"""The states that scripts/screenshots.py photographs. Each yields a name and a window, ready to be shot."""

import subprocess

from popup_broker.commands.demo import sample_calls
from tests.harness.waiting import until

DIFF = """```diff
@@ charge.py @@
 def charge(order):
-    return gateway.post(order)
+    for delay in (1, 2, 4):
+        try:
+            return gateway.post(order)
+        except Busy:
+            sleep(delay)
+    raise ChargeFailed(order.id)
```"""
DETAILS = """The gateway answered `503` to **2.1%** of charges. See the [status page](https://example.com/status).

| Day | Failed | Recovered |
|---|---|---|
| Monday | 412 | 0 |

```python
def charge(order: Order) -> Receipt:
    return gateway.post(order, timeout=30)  # no retry
```"""
RETRY = {
    "en": ("Retry policy", "How should failed charges be retried?", "Approach", "Back off in place",
           "Small change; the request waits.", "Move to a queue", "Survives restarts; needs a worker.",
           "Wrong service, look at billing first", "Only for card payments"),
    "zh": ("重试策略", "扣款失败后应该怎样重试？", "方案", "原地退避重试", "改动小，但请求需要等待。", "改用队列",
           "重启后不会丢失，但需要一个 worker。", "服务不对，先看看计费服务", "只针对银行卡支付"),
}  # fmt: skip
NEWS = {
    "en": ("Migrating orders", "31 of 50 tables copied.", "Staging is deployed", "All health checks pass."),
    "zh": ("正在迁移订单", "已复制 50 张表中的 31 张。", "预发布环境已部署", "健康检查全部通过。"),
}


def everyday(machine, language):
    desktop, calls = machine.desktop, sample_calls(language)
    question, confirmation = calls["ask-user-question"], calls["confirm-action"]
    topic, asked, header, first, first_why, second, second_why, reason, note = RETRY[language]
    claude = machine.agent(name="claude-code")
    codex = machine.agent("--ui-timeout-seconds", 300, name="codex-mcp-client", project="web-app")
    gemini = machine.agent(name="gemini-cli-mcp-client", project="infra")

    call = claude.call("ask-user-question", question)
    window = machine.ready(question["topic"])
    desktop.press("space")
    yield "question", window
    desktop.press("Return", "1", "0")
    desktop.paste(note)
    danger = gemini.call("confirm-action", confirmation)
    options = [
        {"label": first, "description": first_why, "preview": DIFF},
        {"label": second, "description": second_why},
    ]
    until(lambda: "confirm-action" in machine.read("data/drafts.jsonl"), "the confirmation to be second in line")
    retry = codex.ask(topic, {"question": asked, "header": header, "options": options})
    yield "waiting", window
    desktop.press("Return")
    desktop.copy(_a_screenshot(desktop, window), "image/png")
    desktop.press("ctrl+v")
    yield "review", window
    desktop.press("Return")
    call.result()

    machine.ready(confirmation["topic"])
    yield "confirm", window
    desktop.press("n")
    desktop.paste(reason)
    yield "confirm-note", window
    desktop.press("Return", "Return")
    danger.result()

    machine.ready(topic)
    yield "preview", window
    desktop.press("Escape")
    desktop.paste(reason)
    yield "cancel", window
    desktop.press("Escape", "n")
    desktop.paste(note)
    desktop.press("Return")
    retry.cancel()
    yield "unawaited", window
    machine.answer(topic, "Escape")

    call = claude.ask(topic, {"question": asked, "type": "text"}, details=DETAILS)
    yield "details", machine.ready(topic)
    call.cancel()

    for name, downs, title in (("history", 3, "历史记录"), ("settings", 4, "设置")):
        call = claude.confirm(question["topic"])
        machine.answer(question["topic"], "ctrl+comma", *["Down"] * downs, "Return")
        opened = desktop.window(title if language == "zh" else name.title())
        call.cancel()
        desktop.press(*["Down"] * 2 * (name == "history"))
        yield name, opened
        for page in ("requests", "answering", "phone", "history", "assistant") if name == "settings" else ():
            desktop.press("ctrl+Tab")
            yield f"settings-{page}", opened
        desktop.press("Escape")
    call = claude.confirm(topic)
    machine.answer(topic, "ctrl+comma", "Up", "Return")
    yield "quit", desktop.window("popup-mcp？" if language == "zh" else "Quit")
    desktop.press("Escape")
    call.cancel()

    until(lambda: not desktop.windows(), "the windows to go")
    desktop.press("--delay", 400, "a", "a")
    call = claude.ask(topic, {"question": asked, "header": header, "options": [first, second]})
    yield "unreached", desktop.window(topic)
    call.cancel()

    running, so_far, finished, outcome = NEWS[language]
    claude.call("notify-user", {"topic": running, "message": so_far, "progress": 62}).result()
    gemini.call("notify-user", {"topic": finished, "message": outcome, "level": "success"}).result()
    yield "toasts", desktop.window(finished)


def extremes(machine, language):
    desktop, agent = machine.desktop, machine.agent(name="claude-code", sdk=False)
    words = "这段文字很长，用来检查换行与滚动 🚀。" if language == "zh" else "This text is long, to try `wrapping` 🚀. "
    options = [{"label": f"{words[:12]} {number}", "description": words * (number % 3)} for number in range(1, 31)]
    long_question = {"question": (words * 200)[:3000], "options": options, "multiSelect": True}
    short = [{"question": f"{words} {n}", "header": f"{words[:4]} {n}", "options": options[:3]} for n in range(2, 21)]
    agent.ask(f"Extremes {words}", long_question, *short, details=DETAILS)
    window = machine.ready("Extremes")
    for number in range(14):
        agent.confirm(f"{words[:8]} {number}", danger=number % 4 == 0, message=words * 80, details=DIFF)
    yield "long", window
    desktop.press("3", "Return", *["1"] * 9)
    yield "many-steps", window
    desktop.press(*["Right"] * 10)
    yield "long-review", window
    desktop.press(*["alt+Left"] * 20)
    desktop.run("xdotool", "windowsize", window, 380, desktop.geometry(window)[3])
    yield "narrow", window
    desktop.press("ctrl+Tab")
    yield "long-confirm", window


def _a_screenshot(desktop, window):
    return subprocess.run(["import", "-window", window, "png:-"], env=desktop.environment, capture_output=True).stdout
