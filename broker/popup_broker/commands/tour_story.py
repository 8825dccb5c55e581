"""The script of the tour's pretend agents. They report state and ask like real ones, and cannot answer requests."""

import itertools
import time
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from popup_broker.bus.client import Client
from popup_broker.link.board import Board, LiveSession
from popup_broker.link.loop import Loop
from popup_broker.link.uplink import Uplink
from popup_broker.permissions import build
from popup_protocol.discovery.seats import MAIN_SEAT
from popup_protocol.kinds import TOOLS
from popup_protocol.kinds.tool import Failure, Result
from popup_protocol.language import Translate
from popup_protocol.sessions.orders import Order
from popup_protocol.storage import phone
from popup_protocol.wire.client import exchange
from popup_protocol.wire.messages import Asker, Command, Message
from popup_protocol.wire.phone import PhoneCommand

# How long a pretend agent works after a reply. It is long enough for the user to see the agent's state change.
_WORK_SECONDS = 1.5
_LOOK_SECONDS = 0.3
_FILES = ("src/Chart.tsx", "src/Legend.tsx", "src/Tooltip.tsx", "src/theme.ts")
_DIFF = """\
--- a/payments/charge.py
+++ b/payments/charge.py
@@ -1,2 +1,6 @@
 def charge(order):
-    return gateway.post(order)
+    for pause in (1, 2, 4):
+        with suppress(Busy):
+            return gateway.post(order)
+        time.sleep(pause)
+    raise ChargeFailed(order)
"""


class Story:
    """Plays the tour: two agents look busy while a third demonstrates replies, permissions, questions and the phone."""

    def __init__(self, loop: Loop, client: Client, page: str, tr: Translate) -> None:
        self._loop, self._client, self._page, self._tr = loop, client, page, tr
        defaults = {"host": "tour", "host_title": tr("Pretend agent"), "can_reply": True, "can_stop": True}
        self._board = Board(defaults, time.time)
        self._uplink = Uplink(self._board, loop, self._obey)
        self._guide = self._board.session("shop-api", str(Path.home() / "shop-api"))
        self._guide.instruct(tr("Retry failed charges"))
        self._charts = self._working("web-app", tr("Dashboard charts"))
        self._working("infra", tr("Speed up CI")).work("running", "pytest -n 4")
        self._steps = itertools.count()
        self._has_begun = False

    def begin(self) -> None:
        self._edit_charts()
        message = self._tr(
            "Failed charges now retry three times. Shall I run the tests?\n\n"
            "**This is a tour, and its agents are pretend.** Press `Enter` to reach the field below, type any reply, "
            "and press `Enter` again."
        )
        self._guide.end_turn("finished", message)
        self._uplink.look()
        self._loop.later(_LOOK_SECONDS, lambda: self._tell_window(Command(name="show")))

    def _working(self, project: str, task: str) -> LiveSession:
        session = self._board.session(project, str(Path.home() / project))
        session.begin_turn(task)
        return session

    def _edit_charts(self) -> None:
        if self._charts.is_in_turn:
            done = next(self._steps) % len(_FILES)
            self._charts.work("editing", _FILES[done])
            self._charts.update(progress=(done + 1, len(_FILES) + 1))
        self._loop.later(4 * _WORK_SECONDS, self._edit_charts)

    def _obey(self, order: Order) -> None:
        board, session = self._board, self._board.sessions[order.session]
        if order.id in board.receipts:
            board.unsent_receipts[order.id] = board.receipts[order.id]
            return
        is_guide = session is self._guide
        board.settle(order.id, "done", detail=_DIFF if is_guide and order.action == "changes" else "")
        if order.action == "stop":
            session.end_turn("stopped")
        elif order.action == "reply":
            heard = self._tr("Your reply arrived: “{text}”").format(text=order.text)
            print(heard, flush=True)
            session.begin_turn(order.text)
            session.update(said=heard)
            if is_guide and not self._has_begun:
                self._has_begun = True
                self._loop.later(_WORK_SECONDS, self._ask_permission)
            else:
                self._loop.later(_WORK_SECONDS, lambda: session.end_turn("finished"))

    def _ask_permission(self) -> None:
        setting = build.Setting(self._guide.report.project, grants=[build.rule("Bash", "pytest *", "session")])
        asked = build.command(setting, "pytest tests/payments -q", {}, self._tr("Run the tests (pretend)"))
        self._ask("host-permission", asked.arguments, self._offer_phone)

    def _offer_phone(self, ruling: Result) -> None:
        tr = self._tr
        is_allowed = ruling.get("decision") in ("once", "always")
        self._guide.update(said=tr("You allowed the tests.") if is_allowed else tr("You did not allow the tests."))
        details = tr(
            "A phone shows the same list. Here your browser plays the phone, at {address}, which only this computer "
            "can reach. Type into it the code that the next window shows, and then compare the digits."
        ).format(address=f"`{self._page}`")
        question = tr("Do you want to see the phone's page?")
        self._choose(tr("The phone"), question, details, {tr("Open it in my browser"): self._pair})

    def _pair(self) -> None:
        words = self._tr("Pair your browser at {address} to go on. Ctrl+C in the terminal ends the tour.")
        print(hint := words.format(address=self._page), flush=True)
        self._guide.work()
        self._guide.update(said=hint)
        # Use a thread, because with some browsers `webbrowser.open` blocks until the browser is closed.
        self._loop.in_thread(lambda: webbrowser.open(self._page), lambda _: None)
        self._tell_window(PhoneCommand(action="pair"))
        self._wait_for_phone()

    def _wait_for_phone(self) -> None:
        if not phone.load_devices():
            self._loop.later(_LOOK_SECONDS, self._wait_for_phone)
            return
        tr = self._tr
        details = tr("This question is in the window and on the phone's page. Answer it on either.")
        stay = {tr("Keep looking around"): lambda: self._guide.end_turn("finished", self._hints())}
        self._choose(tr("The end of the tour"), tr("Have you seen enough?"), details, stay)

    def _hints(self) -> str:
        return self._tr("Try reviewing my changes, or stop another agent. `Ctrl+C` in the terminal ends the tour.")

    def _choose(self, topic: str, question: str, details: str, choices: Mapping[str, Callable[[], object]]) -> None:
        """Ask the user to pick one of `choices`, and run its action. Any other answer ends the tour."""
        options = [*choices, self._tr("End the tour")]

        def go_on(result: Result) -> None:
            answer = "".join(result.get("answers", ()))
            next((act for label, act in choices.items() if label in answer), self._loop.stop)()

        asked = {"topic": topic, "details": details, "questions": [{"question": question, "options": options}]}
        self._ask("ask-user-question", asked, go_on)

    def _ask(self, kind: str, arguments: Mapping[str, Any], then: Callable[[Result], object]) -> None:
        def collect() -> None:
            try:
                answered = call.wait(0)
            except Failure:
                self._loop.stop()
            else:
                then(answered.result if answered else {})

        report, tool = self._guide.report, TOOLS[kind]
        asker = Asker(host=report.host_title, project=report.project, session_id=report.id, in_terminal=True)
        self._guide.wait()
        call = self._client.ask(tool, tool.parse(dict(arguments)), asker, on_ready=lambda: self._loop.post(collect))

    def _tell_window(self, command: Message) -> None:
        if endpoint := MAIN_SEAT.running_endpoint():
            with suppress(TimeoutError):
                exchange(endpoint.address, command)
