"""A questionnaire's progress bar, and the row below it with a button for each step."""

from collections.abc import Callable

from PySide6.QtCore import QRectF
from PySide6.QtGui import QLinearGradient, QPaintEvent
from PySide6.QtWidgets import QProgressBar, QWidget

from popup_gui.hub.drafts.question import QuestionnaireDraft
from popup_gui.look import icons, paint
from popup_gui.look.motion import Ambient, Tween
from popup_gui.look.theme import color
from popup_gui.look.tokens import Color
from popup_gui.widgets.chips import ChipFace, ChipRow
from popup_gui.widgets.layout import column, row
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line


class _Bar(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(3)
        self.filled = Tween(self)
        self.shimmer = 0.0

    def paintEvent(self, event: QPaintEvent) -> None:
        done = QRectF(0, 0, self.width() * self.filled.value, self.height())
        gradient = QLinearGradient(done.topLeft(), done.topRight())
        gradient.setStops([(0, color(Color.BLUE)), (1, color(Color.SKY))])
        with paint.painting(self) as painter:
            painter.fillRect(self.rect(), color(Color.LINE))
            painter.fillRect(done, gradient)
            if self.shimmer:
                start = (done.width() + 90) * self.shimmer - 90
                light = QLinearGradient(start, 0, start + 90, 0)
                light.setStops([(place, color(Color.ON_FILL, 0.6 * (place == 0.5))) for place in (0, 0.5, 1)])
                painter.fillRect(done, light)


class Progress(QWidget):
    def __init__(self, tr: Translate, draft: QuestionnaireDraft, go_to: Callable[[int], None]) -> None:
        super().__init__()
        self._tr = tr
        self._draft = draft
        self._bar = _Bar()
        self._bar.setAccessibleName(tr("Progress"))
        self._bar.setRange(0, draft.review_step)
        self._crumbs = ChipRow(tr, tr("Steps"), self._face, go_to)
        self._ambient = Ambient(self, self._turn)
        self._shown: tuple[int, int] | None = None
        column(self._bar, 12, row(self._crumbs, margins=(20, 0, 20, 0)), 8, on=self)

    def refresh(self) -> None:
        draft = self._draft
        self._ambient.stir()
        if self._shown != (draft.step, draft.answered_count):
            self._shown = draft.step, draft.answered_count
            self._bar.setValue(draft.answered_count)
            on_review = draft.step == draft.review_step
            # On the review step, count skipped questions as done, so that the bar is full.
            done = draft.review_step if on_review and draft.first_unanswered() is None else draft.answered_count
            self._bar.filled.to((done + (1 if on_review else 0.5)) / (draft.review_step + 1))
            self._crumbs.set(draft.review_step + 1, draft.step)

    def _face(self, step: int) -> ChipFace:
        tr, draft = self._tr, self._draft
        is_review = step == draft.review_step
        text = tr("Submit") if is_review else one_line(draft.request.questions[step].header or str(step + 1), 60)
        if step == draft.step:
            return ChipFace(text, tr("Current step"), icon=icons.current)
        if draft.is_answered(step):
            return ChipFace(text, tr("Answered"), Color.GREEN_TEXT, icons.check)
        return ChipFace(text, "" if is_review else tr("Not answered yet"), icon=icons.circle)

    def _turn(self) -> None:
        self._bar.shimmer = self._ambient.phase
        self._bar.update()
        self._crumbs.turn_current_icon(360 * self._ambient.phase)
