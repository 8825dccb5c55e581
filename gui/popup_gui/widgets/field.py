"""A text field that grows with its content, offers quick replies, and passes pasted files to the dialog."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QMouseEvent, QPaintEvent, QTextCursor
from PySide6.QtWidgets import QMenu, QSizePolicy, QTextEdit, QWidget

from popup_gui.look import icons, paint
from popup_gui.look.motion import Tween
from popup_gui.look.theme import color, font, pad, px
from popup_gui.look.tokens import RING, Color
from popup_gui.widgets.button import QuietButton, shows_focus
from popup_gui.widgets.layout import column, row
from popup_gui.widgets.menu import add_entry, add_heading, editing_menu, passing_menu
from popup_gui.widgets.scrolling import scrolls_quietly
from popup_protocol.language import Translate

_MOST_LINES = 7


@dataclass(frozen=True)
class FieldContext:
    """The settings and callbacks that all text fields of a dialog share."""

    tr: Translate
    quick_replies: Sequence[str] = ()
    # A function that attaches pasted or dropped files. It returns False if the data holds no files.
    attach: Callable[[QMimeData], bool] | None = None


class Editor(QTextEdit):
    """The text box inside a `Field`."""

    def __init__(self, context: FieldContext) -> None:
        super().__init__()
        self._context = context
        scrolls_quietly(self)
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setFont(font(14))
        self.document().setDocumentMargin(1)

    def text(self) -> str:
        # Avoid `toPlainText`, because it turns no-break spaces into ordinary ones.
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    @property
    def is_composing(self) -> bool:
        return bool(self.textCursor().block().layout().preeditAreaText())

    @property
    def on_first_line(self) -> bool:
        return not self.textCursor().movePosition(QTextCursor.MoveOperation.Up)

    def offer_quick_replies(self) -> None:
        if self._context.quick_replies:
            self.setFocus()
            menu = self._with_quick_replies(passing_menu(self))
            menu.popup(self.mapToGlobal(QPoint(0, self.height())))
            menu.setActiveAction(menu.actions()[1])

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() or (self._context.attach is not None and (source.hasImage() or source.hasUrls()))

    def insertFromMimeData(self, source: QMimeData) -> None:
        if not (self._context.attach and self._context.attach(source)):
            super().insertFromMimeData(source)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = editing_menu(self._context.tr, self, self.textCursor().hasSelection(), self.canPaste())
        self._with_quick_replies(menu).popup(event.globalPos())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def _with_quick_replies(self, menu: QMenu) -> QMenu:
        if self._context.quick_replies:
            add_heading(menu, self._context.tr("Quick replies"))
        for phrase in self._context.quick_replies:
            add_entry(menu, phrase, partial(self.insertPlainText, phrase))
        return menu


class FieldFrame(QWidget):
    """The box around an editor, with a focus ring, or with a red border while the text is faulty."""

    got_focus = Signal()

    def __init__(self, editor: QWidget, name: str) -> None:
        super().__init__()
        self._editor = editor
        self._ring = Tween(self)
        self._is_faulty = False
        editor.setAccessibleName(name)
        editor.installEventFilter(self)
        self.setFocusProxy(editor)
        self.setCursor(Qt.CursorShape.IBeamCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    @property
    def has_cursor(self) -> bool:
        return shows_focus(self._editor)

    def set_faulty(self, faulty: bool) -> None:
        self._is_faulty = faulty
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent):
            self._ring.to(self.has_cursor)
            if event.gotFocus():
                self.got_focus.emit()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()

    def paintEvent(self, event: QPaintEvent) -> None:
        face = paint.grown(QRectF(self.rect()), -RING)
        with paint.painting(self) as painter:
            paint.box(painter, face, px(9), color(Color.FIELD), color(Color.RED if self._is_faulty else Color.BORDER))
            if self.has_cursor and not self._is_faulty:
                # In an inactive window, draw the ring at full strength, because no focus event starts its fade-in.
                paint.focus_ring(painter, face, px(9), self._ring.value if self._editor.hasFocus() else 1)


class Field(FieldFrame):
    def __init__(
        self,
        context: FieldContext,
        name: str,
        text: str,
        on_edit: Callable[[str], None],
        placeholder: str = "",
        lines: int = 1,
    ) -> None:
        editor = Editor(context)
        super().__init__(editor, name)
        self.editor = editor
        self._lines = lines
        editor.setPlaceholderText(placeholder)
        editor.setPlainText(text)
        editor.moveCursor(QTextCursor.MoveOperation.End)
        editor.textChanged.connect(lambda: on_edit(editor.text()))
        editor.document().documentLayout().documentSizeChanged.connect(self._resized_text)
        layout = row(column(pad(8), editor, pad(5)), margins=(RING + px(10), RING, RING + 1, RING), on=self)
        if context.quick_replies:
            offer = QuietButton(icons.bolt, context.tr("Quick replies"), editor.offer_quick_replies)
            layout.addLayout(column(pad(5), offer, None, margins=(0, 0, px(4), 0)))
        self._height = self._wanted_height()

    def sizeHint(self) -> QSize:
        return QSize(200, self._height)

    def _wanted_height(self) -> int:
        # Use a fixed line height, so that the field does not resize between Latin text and taller Chinese text.
        line = px(21)
        written = int(self.editor.document().size().height()) if self.editor.isVisible() else 0
        return max(self._lines * line + 2, min(written, _MOST_LINES * line)) + pad(13) + 2 * RING

    def _resized_text(self) -> None:
        if (height := self._wanted_height()) != self._height:
            self._height = height
            self.updateGeometry()
