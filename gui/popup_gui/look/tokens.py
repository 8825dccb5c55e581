"""Defines every colour as a (light theme, dark theme) pair of #RRGGBBAA values, and the sizes that widgets share."""

from enum import Enum

WINDOW_RADIUS = 16
CARD_RADIUS = 12
# The margin, in pixels, that each control leaves around itself for the focus ring.
RING = 4
# The width that every scrolling area reserves for its scroll bar, so that nothing moves when the bar appears.
GUTTER = 10
MOTION_MS = 200


class Color(Enum):
    WINDOW = "#F5F5F7FA", "#1C1C1EFA"
    # An opaque version of WINDOW, for a bar that must hide what is under it.
    COVER = "#F5F5F7FF", "#1C1C1EFF"
    SHEET = "#FFFFFFFF", "#2C2C2EFF"
    SCRIM = "#E8E8ECE0", "#161618E0"
    BORDER = "#00000024", "#FFFFFF21"
    LINE = "#00000017", "#FFFFFF14"
    CARD = "#FFFFFFD9", "#FFFFFF0B"
    HOVER = "#00000008", "#FFFFFF0A"
    CONTROL = "#00000012", "#FFFFFF17"
    FIELD = "#FFFFFFFF", "#00000059"
    WELL = "#0000000C", "#00000066"
    OUTLINE = "#00000073", "#FFFFFF66"

    TEXT = "#1D1D1FFF", "#F5F5F7FF"
    SECONDARY = "#5A5A60FF", "#B3B3B9FF"
    ON_FILL = "#FFFFFFFF", "#FFFFFFFF"

    BLUE = "#007AFFFF", "#0A84FFFF"
    GREEN = "#34C759FF", "#30D158FF"
    ORANGE = "#FF9500FF", "#FF9F0AFF"
    RED = "#FF3B30FF", "#FF453AFF"
    SKY = "#5AC8FAFF", "#64D2FFFF"
    PURPLE = "#AF52DEFF", "#BF5AF2FF"
    PINK = "#FF2D55FF", "#FF6482FF"
    YELLOW = "#D9A800FF", "#FFD60AFF"

    # Variants with a contrast of at least 4.5:1. A _FILL colour goes under white text, and a _TEXT colour is for text.
    BLUE_FILL = "#0071E3FF", "#0071E3FF"
    RED_FILL = "#DC2F26FF", "#DC2F26FF"
    BLUE_TEXT = "#0058C2FF", "#6CB4FFFF"
    GREEN_TEXT = "#146C2CFF", "#30D158FF"
    ORANGE_TEXT = "#934A00FF", "#FF9F0AFF"
    RED_TEXT = "#BD1219FF", "#FF857EFF"
    PURPLE_TEXT = "#8130ADFF", "#DA8FFFFF"


# The opacity of a colour when it is used as a tinted background behind text.
TINT = 0.14
ASKER_COLORS = (Color.PURPLE, Color.SKY, Color.ORANGE, Color.GREEN, Color.PINK, Color.YELLOW, Color.BLUE)
