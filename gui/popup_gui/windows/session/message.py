"""The upper part of a session's page: the agent's last message, and buttons for its open prompt and its changes."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from popup_gui import system
from popup_gui.hub import wording
from popup_gui.hub.entry import Entry
from popup_gui.hub.sessions.session import Session
from popup_gui.look import icons
from popup_gui.look.theme import font
from popup_gui.look.tokens import GUTTER, Color
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import beside_gutter, column
from popup_gui.widgets.text import Text
from popup_gui.windows.session.cards import ActionCard, Piece
from popup_protocol.language import Translate
from popup_protocol.sessions.wording import reason_words
from popup_protocol.text.visible import one_line

_SOLVED_IN_TERMINAL = ("needs-terminal", "slash-command", "no-route", "unknown", "commands-live-on")


class Message(QWidget):
    def __init__(self, tr: Translate, go_to_prompt: Callable[[], None], review: Callable[[], None]) -> None:
        super().__init__()
        self._tr = tr
        self._shown: tuple[str, str] | None = None
        self._said = Text(tr, font(14))
        self._error = Text(tr, font(13), Color.RED_TEXT)
        self._activity = Label("", font(13), Color.BLUE_TEXT, icons.current)
        self.prompt_card = ActionCard(go_to_prompt)
        self.changes_card = ActionCard(review)
        cards = beside_gutter(column(self.prompt_card, self.changes_card))
        column(self._said, self._error, 2, self._activity, 4, cards, None, margins=(20, 0, 20 - GUTTER, 6), on=self)

    def follow(self, session: Session, request: Entry | None, changes_news: str) -> None:
        """Update the view. `request` is the session's oldest open request. `changes_news` explains a missing diff."""
        tr, report, turn = self._tr, session.report, session.report.closing_turn
        said, error = (report.said, "") if turn is None else (turn.message, wording.error(tr, turn))
        if not (report.is_busy or said or error):
            said = tr("There is no message.")
        if (said, error) != self._shown:
            has_grown = self._shown is not None and bool(self._shown[0]) and said.startswith(self._shown[0])
            self._shown = said, error
            self._said.set_markdown(said, keeps_place=has_grown).setVisible(bool(said))
            self._error.set_plain(error).setVisible(bool(error))
        self._activity.setText(wording.doing(tr, report))
        self._activity.setVisible(report.state in ("working", "waiting") and not (request or session.waits_in_terminal))
        if request:
            self.prompt_card.show_words("Ctrl Tab", tr("Answer its request"), [_quiet(one_line(request.topic))])
        else:
            title = tr("Waits in its terminal") if session.waits_in_terminal else ""
            subject = one_line(report.activity.subject) if report.activity and title else ""
            if not title and session.settled and session.settled.receipt.reason in _SOLVED_IN_TERMINAL:
                title, subject = tr("Go to its terminal"), one_line(reason_words(session.settled.receipt, tr))
            self.prompt_card.show_words(f"{system.CTRL_NAME} G", title, [_quiet(subject or tr("Go to its terminal"))])
        pieces = self._changes(session, changes_news)
        self.changes_card.show_words(f"{system.CTRL_NAME} D", tr("Review the changes") if pieces else "", pieces)

    def _changes(self, session: Session, news: str) -> list[Piece]:
        tr, report, comments = self._tr, session.report, len(session.draft.comments)
        counts = report.last_turn.changes if report.last_turn and session.is_live else None
        pieces = [(news, Color.ORANGE_TEXT)] if news else []
        if counts and counts.files and not news:
            files = tr("1 file") if counts.files == 1 else tr("{count} files").format(count=counts.files)
            added, removed = (f"+{counts.added} ", Color.GREEN_TEXT), (f"−{counts.removed}", Color.RED_TEXT)
            pieces += [_quiet(f"{files} · "), added, removed]
        if comments:
            many = tr("{count} comments go with your reply").format(count=comments)
            pieces.append(
                _quiet(" · " * bool(pieces) + (many if comments > 1 else tr("1 comment goes with your reply")))
            )
        return pieces


def _quiet(text: str) -> Piece:
    return text, Color.SECONDARY
