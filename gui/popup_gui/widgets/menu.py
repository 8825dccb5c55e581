"""Menus in the application's theme. Their entries are always plain text."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLineEdit, QMenu, QTextEdit, QWidget, QWidgetAction

from popup_gui import system
from popup_gui.look import edges, icons, paint
from popup_gui.look.theme import BOLD, color, css, font, px, theme
from popup_gui.look.tokens import Color
from popup_gui.widgets.guarding import report_uncovering
from popup_gui.widgets.label import Label
from popup_gui.widgets.layout import column
from popup_protocol.language import Translate
from popup_protocol.text.visible import one_line

_RADIUS = 10
_PADDING = 5


class Menu(QMenu):
    """A rounded menu. It paints its own ticks and separators, because style sheet lines are uneven at 150% scale."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowFlag(Qt.WindowType.FramelessWindowHint)
        self.setWindowFlag(Qt.WindowType.NoDropShadowWindowHint)
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground)
        report_uncovering(self)
        theme.style(self, _sheet)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not system.has_compositor():
            self.setMask(edges.rounded_region(self.rect(), _RADIUS))

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint.painting(self) as painter:
            paint.box(painter, QRectF(self.rect()), _RADIUS, color(Color.SHEET), color(Color.BORDER))
        super().paintEvent(event)
        with paint.painting(self) as painter:
            for action in filter(QAction.isSeparator, self.actions()):
                line = QRectF(self.actionGeometry(action))
                if line.height():
                    rule = QRectF(line.x() + px(10), line.y() + _PADDING, line.width() - 2 * px(10), 1)
                    edges.hairline(painter, rule, color(Color.LINE))
            for action in filter(QAction.isChecked, self.actions()):
                line = QRectF(self.actionGeometry(action))
                ink = color(Color.ON_FILL if action is self.activeAction() else Color.BLUE_TEXT)
                icons.draw(painter, icons.check, paint.square(line.right() - px(22), line.center().y(), px(13)), ink)


def _sheet() -> str:
    return (
        f"QMenu {{ background: transparent; border: none; padding: {_PADDING}px; menu-scrollable: 1 }}"
        f"QMenu::item {{ color: {css(Color.TEXT)}; padding: {px(5)}px {px(34)}px {px(5)}px {px(10)}px;"
        f" border-radius: {_RADIUS - _PADDING + 1}px }}"
        f"QMenu::item:selected {{ color: {css(Color.ON_FILL)}; background: {css(Color.BLUE_FILL)} }}"
        f"QMenu::item:disabled {{ color: {css(Color.OUTLINE)}; background: transparent }}"
        "QMenu::indicator { width: 0; height: 0; image: none }"
        f"QMenu::separator {{ height: {2 * _PADDING + 1}px; background: transparent }}"
    )


def passing_menu(parent: QWidget) -> Menu:
    """Return a menu that deletes itself when it closes."""
    menu = Menu(parent)
    menu.setFont(font(13))
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def editing_menu(tr: Translate, editor: QLineEdit | QTextEdit, can_copy: bool, can_paste: bool) -> Menu:
    menu = passing_menu(editor)
    add_entry(menu, tr("Cut"), editor.cut, can_copy)
    add_entry(menu, tr("Copy"), editor.copy, can_copy)
    add_entry(menu, tr("Paste"), editor.paste, can_paste)
    add_entry(menu, tr("Select all"), editor.selectAll)
    return menu


def add_entry(menu: QMenu, text: str, run: Callable[[], object], enabled: bool = True) -> QAction:
    action = menu.addAction(one_line(text, 60).replace("&", "&&"))
    action.setEnabled(enabled)
    action.triggered.connect(lambda: run())
    return action


def add_choice(menu: QMenu, text: str, run: Callable[[], object], is_chosen: bool) -> None:
    """Add one of several mutually exclusive items. The selected item has a tick, and is highlighted on opening."""
    action = add_entry(menu, text, run)
    action.setCheckable(True)
    action.setChecked(is_chosen)
    if is_chosen:
        menu.setActiveAction(action)


def add_heading(menu: QMenu, text: str) -> None:
    """Start a section with a heading. Do not use it in the tray's menu, where the desktop cannot show a widget."""
    if not menu.isEmpty():
        menu.addSeparator()
    holder, action = QWidget(), QWidgetAction(menu)
    column(Label(text, font(11, BOLD), Color.SECONDARY, inset=px(10)), margins=(0, px(4), 0, px(4)), on=holder)
    action.setDefaultWidget(holder)
    action.setEnabled(False)
    menu.addAction(action)
