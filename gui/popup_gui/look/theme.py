"""The current theme, with its colours, fonts and sizes. The whole application shares one."""

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from popup_gui import system
from popup_gui.look.tokens import Color
from popup_protocol.storage.settings import Settings

REGULAR, MEDIUM, BOLD = QFont.Weight.Normal, QFont.Weight.Medium, QFont.Weight.DemiBold
MONO_FAMILY = "JetBrains Mono"

# A colour of the theme, alone or with an opacity.
Ink = Color | tuple[Color, float]

_Role = QPalette.ColorRole
_ROLES = {
    Color.SHEET: (_Role.Window, _Role.Base, _Role.Button, _Role.ToolTipBase),
    Color.TEXT: (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    Color.SECONDARY: (_Role.PlaceholderText,),
    Color.BLUE_FILL: (_Role.Highlight, _Role.Accent),
    Color.ON_FILL: (_Role.HighlightedText,),
    Color.BLUE_TEXT: (_Role.Link,),
}


class Theme:
    def __init__(self) -> None:
        self.dark = True
        self.scale = 1.0
        self.motion = True
        self._sheets: WeakKeyDictionary[QWidget, Callable[[], str]] = WeakKeyDictionary()

    def style(self, widget: QWidget, sheet: Callable[[], str]) -> None:
        """Set a widget's style sheet to the result of `sheet`, now and after each change of theme.

        `sheet` must not refer to the widget, because that reference would keep the widget alive.
        """
        self._sheets[widget] = sheet
        if (rules := sheet()) != widget.styleSheet():
            widget.setStyleSheet(rules)

    def apply(self, settings: Settings) -> None:
        system_is_light = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        self.dark = not system_is_light if settings.theme == "system" else settings.theme == "dark"
        self.scale = settings.text_size / 100
        self.motion = settings.motion
        _load_fonts()
        palette = QPalette(color(Color.SHEET))
        for token, roles in _ROLES.items():
            for role in roles:
                palette.setColor(role, color(token))
        palette.setColor(QPalette.ColorGroup.Disabled, _Role.Text, color(Color.OUTLINE))
        QApplication.setPalette(palette)
        QApplication.setFont(font(13))
        for widget, sheet in list(self._sheets.items()):
            if isValid(widget):
                self.style(widget, sheet)


theme = Theme()


def color(ink: Ink, opacity: float = 1) -> QColor:
    return QColor(*_channels(ink, opacity, theme.dark))


@lru_cache(512)
def _channels(ink: Ink, opacity: float, is_dark: bool) -> tuple[int, int, int, int]:
    token, strength = ink if isinstance(ink, tuple) else (ink, 1)
    red, green, blue, alpha = bytes.fromhex(token.value[is_dark][1:])
    return red, green, blue, round(alpha * strength * opacity)


def css(ink: Ink) -> str:
    return color(ink).name(QColor.NameFormat.HexArgb)


def opaque(*layers: Ink) -> str:
    """Return the solid CSS colour that results from painting these layers over the window's background."""
    mixed = bytes.fromhex(color(Color.WINDOW).name()[1:])
    for layer in map(color, layers):
        pairs = zip(mixed, (layer.red(), layer.green(), layer.blue()), strict=True)
        mixed = bytes(round(under + (over - under) * layer.alphaF()) for under, over in pairs)
    return f"#{mixed.hex()}"


def px(size: float) -> int:
    """Scale a size in pixels by the text size setting."""
    return round(size * theme.scale)


def pad(size: float) -> int:
    """Scale vertical padding. It shrinks with the text size but never grows, so large text fits a small screen."""
    return round(size * min(1, theme.scale))


def font(size: float, weight: QFont.Weight = REGULAR, mono: bool = False) -> QFont:
    return _font(px(size), weight, mono)


@cache
def _font(pixels: int, weight: QFont.Weight, mono: bool) -> QFont:
    # Name the Chinese font explicitly, or the system may pick a font that draws the characters in Japanese style.
    made = QFont([MONO_FAMILY if mono else "Inter", *system.CHINESE_FONTS], weight=weight)
    made.setPixelSize(pixels)
    made.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    made.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    # Turn off ligatures, because both fonts would draw `->` or `!=` as a single symbol.
    for feature in ("calt", "liga"):
        made.setFeature(QFont.Tag(feature), 0)  # type: ignore[call-overload,unused-ignore]
    return made


@cache
def _load_fonts() -> None:
    for path in Path(__file__).with_name("fonts").glob("*.?tf"):
        QFontDatabase.addApplicationFont(str(path))
