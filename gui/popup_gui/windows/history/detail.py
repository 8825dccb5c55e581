"""The pane that shows one history entry in full."""

from PySide6.QtWidgets import QWidget

from popup_gui.look.theme import BOLD, font
from popup_gui.look.tokens import Color
from popup_gui.widgets.askers import asker_name
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import column
from popup_gui.widgets.text import Text
from popup_gui.widgets.tooltip import set_tip
from popup_gui.windows.history import wording
from popup_protocol.language import Translate
from popup_protocol.storage.history import Record
from popup_protocol.text.visible import one_line


class Detail(QWidget):
    def __init__(self, tr: Translate) -> None:
        super().__init__()
        self._tr = tr
        self._record: Record | None = None
        self._topic = Text(tr, font(16, BOLD))
        self._who = Text(tr, font(11), Color.SECONDARY)
        self.question = Text(tr, font(13))
        self._outcome = Label("", font(12, BOLD))
        self.answer = Text(tr, font(13))
        column(6, self._topic, self._who, 8, self.question, 12, self._outcome, self.answer, None, on=self)

    @property
    def selection(self) -> Text | None:
        return next((text for text in self.findChildren(Text) if text.textCursor().hasSelection()), None)

    def show_record(self, record: Record) -> None:
        if record is self._record:
            return
        self._record = record
        tr = self._tr
        when = f"{wording.day_name(tr, record)} {wording.clock(record)}".strip()
        self._topic.set_plain(record.topic)
        asker = asker_name(record.host, record.project, record.machine)
        device = record.device and tr("answered on {device}").format(device=one_line(record.device))
        self._who.set_plain(" · ".join(filter(None, (when, asker, device))))
        set_tip(self._who, one_line(record.project, 1000))
        if (syntax := wording.syntax_of(record)) == "markdown":
            self.question.set_markdown(record.question)
        else:
            self.question.set_code(record.question, "diff" if syntax == "diff" else "")
        self.question.setVisible(bool(record.question))
        self._outcome.ink = wording.outcome_ink(record)
        self._outcome.setText(wording.outcome(tr, record))
        answer = wording.answer_beside_outcome(tr, record)
        self.answer.set_with_code_spans(answer)
        self.answer.setVisible(bool(answer))

    def page_down(self) -> None:
        if not self.question.scroll_by(0.8):
            self.answer.scroll_by(0.8)

    def page_up(self) -> None:
        if not self.answer.scroll_by(-0.8):
            self.question.scroll_by(-0.8)

    def switch_source(self) -> None:
        self.question.show_source(not self.question.shows_source)
