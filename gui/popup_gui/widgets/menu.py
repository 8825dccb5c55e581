"""Menus whose entries are plain text."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from popup_gui.look.theme import css
from popup_gui.look.tokens import Color
from popup_gui.widgets.guarding import report_uncovering
from popup_protocol.text import one_line


def styled(menu: QMenu) -> QMenu:
    menu.setStyleSheet(
        f"QMenu {{ background: {css(Color.SHEET)}; border: 1px solid {css(Color.BORDER)}; padding: 5px }}"
        f"QMenu::item {{ color: {css(Color.TEXT)}; padding: 5px 22px 5px 10px; border-radius: 5px }}"
        f"QMenu::item:selected {{ color: {css(Color.ON_FILL)}; background: {css(Color.BLUE_FILL)} }}"
        f"QMenu::item:disabled {{ color: {css(Color.OUTLINE)} }}"
        f"QMenu::separator {{ height: 1px; margin: 4px 8px; background: {css(Color.LINE)} }}"
    )
    return menu


def passing_menu(parent: QWidget) -> QMenu:
    """One that is shown once."""
    menu = styled(QMenu(parent))
    report_uncovering(menu)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def add_entry(menu: QMenu, text: str, run: Callable[[], object], enabled: bool = True) -> QAction:
    action = menu.addAction(one_line(text, 60).replace("&", "&&"))
    action.setEnabled(enabled)
    action.triggered.connect(lambda: run())
    return action
