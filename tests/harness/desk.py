"""The real GUI, with a way for a test to read its sessions and to place the orders that their pages would."""

import json
import sys
from pathlib import Path

from PySide6.QtCore import QSocketNotifier

from popup_gui import cli
from popup_gui.hub.hub import Hub
from popup_gui.hub.sessions.session import Reply
from tests.harness.waiting import until


class Desk:
    def __init__(self, machine):
        environment = {"PYTHONPATH": str(Path(__file__).parents[2])}
        self._gui = machine.start("python", "-m", "tests.harness.desk", environment=environment)
        until(machine.gui, "the GUI to listen", 40)

    def sessions(self):
        """Each report as a dict, oldest first. It also has `doing`, the last turn's fields, and the last `fate`."""
        return self._ask()

    def shows(self, state, index=-1, seconds=30, **fields):
        wanted = {"state": state, **fields}

        def find():
            found = self.sessions()[index:][:1]
            return found[0] if found and all(found[0].get(name) == wanted[name] for name in wanted) else None

        try:
            return until(find, wanted, seconds)
        except TimeoutError as error:
            raise AssertionError(f"{error}, among {self.sessions()}") from None

    def reply(self, text, index=-1):
        self._ask(index=index, action="reply", text=text)

    def stop(self, index=-1):
        self._ask(index=index, action="stop", text="")

    def _ask(self, **order):
        print(json.dumps(order), file=self._gui.stdin, flush=True)
        return json.loads(next(line for line in self._gui.stdout if line.startswith("[")))


def _described(session, settled):
    report, turn = session.report, session.report.last_turn
    waiting = [order.fate for order in session.outgoing.values()]
    return {
        **{name: value for name, value in report if name not in ("terminal", "last_turn", "activity")},
        **(turn.model_dump(include={"message", "error"}) | {"turn": turn.id} if turn else {}),
        "doing": report.activity and f"{report.activity.verb} {report.activity.subject}".strip(),
        "fate": waiting[-1] if waiting else settled and (settled.receipt.reason or settled.receipt.fate),
        "draft": session.draft.text,
    }


if __name__ == "__main__":
    _start, _notifiers = Hub.start, []
    # Each session's last settled order. The hub forgets that when a turn ends.
    _fates = {}

    def _serve(hub):
        if order := json.loads(sys.stdin.readline() or "{}"):
            hub.orders.place(list(hub.sessions)[order["index"]], order["action"], Reply(text=order["text"]))
        print(json.dumps([_described(session, _fates.get(session.key)) for session in hub.sessions]), flush=True)

    def _start_and_listen(hub):
        _start(hub)
        hub.orders.settled.connect(lambda session, settled: _fates.update({session.key: settled}))
        _notifiers.append(QSocketNotifier(sys.stdin.fileno(), QSocketNotifier.Type.Read))
        _notifiers[0].activated.connect(lambda: _serve(hub))

    Hub.start = _start_and_listen
    cli.main(["--attach"])
