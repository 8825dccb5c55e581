"""Holds the conversation and the question being typed, so that both survive when the sidebar is rebuilt."""

import logging
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal

from popup_gui import workers
from popup_gui.assistant.link import Link
from popup_protocol.storage import conversation
from popup_protocol.storage.conversation import Item, Problem, Question, Reply, Session, ToolCall, Transcript
from popup_protocol.wire.assistant import Ask, Decide, Delta, Do, Event, Finished, Replay, Scene

log = logging.getLogger(__name__)

_SAVE_DRAFT_MS = 100


class Chat(QObject):
    # Emitted when items were removed or reordered.
    rearranged = Signal()
    # Emitted with an item of the conversation that is new or has changed.
    item_changed = Signal(object)
    # Emitted when `is_busy`, `about` or `draft` changes, except when the person's typing changes `draft`.
    state_changed = Signal()

    def __init__(self, parent: QObject, has_history: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._has_history = has_history
        self.transcript = Transcript()
        self.draft = conversation.load_draft()
        # The id of the request or session on screen, or "" if there is none.
        self.about = ""
        self._saving = QTimer(self, singleShot=True, interval=_SAVE_DRAFT_MS)
        self._saving.timeout.connect(self._save_draft)
        self._latest: Ask | None = None
        self.is_busy = False
        self.link = Link(self)
        self.link.heard.connect(self._hear)
        self.link.lost.connect(self._lost)
        self._reading = workers.run(_saved_items, self._replace, owner=self, failed=lambda _: None)

    @property
    def question_about_another(self) -> Question | None:
        """Return the person's latest question to the assistant, unless it is about the request on screen."""
        latest = next((item for item in reversed(self.transcript.items.values()) if isinstance(item, Question)), None)
        return latest if latest and latest.about != self.about else None

    def follow_request(self, about: str) -> None:
        if about != self.about:
            self.about = about
            self._save_draft()
            self.state_changed.emit()

    def typed(self, text: str) -> None:
        self.draft = text
        if not self._saving.isActive():
            self._saving.start()

    def wake(self) -> None:
        """Start the assistant's process before the first question is sent, and have it send the saved conversation."""
        if not self.is_busy:
            self.link.send(Do(type="open"))

    def ask(self, scene: Scene) -> None:
        if self.draft.strip() and not self.is_busy:
            ask, latest = Ask(text=self.draft.strip(), scene=scene), self._latest
            if latest and self._has_failed and (latest.text, latest.scene.request) == (ask.text, scene.request):
                ask = ask.model_copy(update={"id": latest.id})
            self._send(ask)

    def can_retry(self, turn: str) -> bool:
        is_latest = self._latest is not None and self._latest.id == turn
        return is_latest and not self.is_busy and self._ending is not None

    def retry(self) -> None:
        """Ask the latest question again, about its original request, even if another is on screen now."""
        if self._latest and self.can_retry(self._latest.id):
            self._send(self._latest)

    def decide(self, call: ToolCall, run: bool) -> None:
        self.link.send(Decide(call=call.id, run=run))

    def stop(self) -> None:
        if self.is_busy:
            self.link.send(Do(type="stop"))

    def clear(self) -> None:
        self._latest = None
        self.link.send(Do(type="clear"))
        self._replace(())
        self._finish()

    @property
    def _ending(self) -> Problem | None:
        """The problem that ended the latest answer early, if any."""
        last = next(reversed(self.transcript.items.values()), None)
        return last if isinstance(last, Problem) and last.ends_turn else None

    @property
    def _has_failed(self) -> bool:
        return self._ending is not None and self._ending.cause != "stopped"

    def _send(self, ask: Ask) -> None:
        self.link.send(ask)
        self._latest, self.is_busy = ask, True
        if self.draft.strip() == ask.text:
            self.draft = ""
        self._save_draft()
        self.transcript.put(ask.question())
        self.rearranged.emit()
        self.state_changed.emit()

    def _hear(self, event: Event) -> None:
        if isinstance(event, Replay):
            self._reading.cancel()
            self._replace(event.items)
        elif isinstance(event, Delta) and isinstance(reply := self.transcript.items.get(event.id), Reply):
            self._put(reply.model_copy(update={"text": reply.text + event.text}))
        elif isinstance(event, Question | Reply | ToolCall | Problem):
            self._put(event)
        elif isinstance(event, Finished) and self._latest and event.turn == self._latest.id:
            self._finish()

    def _put(self, item: Item) -> None:
        self.transcript.put(item)
        self.item_changed.emit(item)

    def _replace(self, items: tuple[Item, ...]) -> None:
        self.transcript = Transcript(items)
        if self.is_busy and self._latest:
            self.transcript.put(self._latest.question())
        self.rearranged.emit()

    def _finish(self) -> None:
        self.is_busy = False
        if self._has_failed and self._latest and not self.draft:
            self.draft = self._latest.text
        self._save_draft()
        self.state_changed.emit()

    def _save_draft(self) -> None:
        """Save the typed question, or the one still being answered, so that it returns to the field after a crash."""
        text = self.draft or (self._latest.text if self.is_busy and self._latest else "")
        # With the history turned off, no text may stay on disk, so save the text only while a request is on screen.
        is_kept = bool(self.about) or self._has_history()
        try:
            conversation.save_draft(text if is_kept else "")
        except OSError as error:
            log.warning("the question being typed could not be saved: %s", error)

    def _lost(self) -> None:
        if self.is_busy and self._latest:
            for item in list(self.transcript.items.values()):
                if isinstance(item, ToolCall) and not item.is_over:
                    self._put(item.model_copy(update={"state": "stopped"}))
            self._put(Problem(turn=self._latest.id, cause="crashed"))
            self._finish()


def _saved_items() -> tuple[Item, ...]:
    session = Session()
    session.refresh()
    return session.latest_items()
