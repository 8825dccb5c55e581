from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QWidget

from popup_gui.look import paint
from popup_gui.widgets.label import Hairline


def canvas(scale):
    image = QImage(round(300 * scale), round(200 * scale), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(scale)
    image.fill(0)
    return image


def opacity_down(image, x):
    return [image.pixelColor(x, y).alpha() for y in range(image.height())]


def test_lines_are_one_pixel_thick_wherever_they_lie_at_150_percent(qapp):
    image, holder = canvas(1.5), QWidget()
    holder.resize(300, 200)
    for y in (10, 21):
        line = Hairline()
        line.setParent(holder)
        line.setGeometry(0, y, 300, 1)
    holder.render(image, renderFlags=QWidget.RenderFlag.DrawChildren)
    with paint.painting(image) as painter:
        paint.box(painter, QRectF(5, 41, 200, 41), 8, None, QColor("black"))
    first, second, *border = (alpha for alpha in opacity_down(image, 100) if alpha > 4)
    assert (first, [alpha > 250 for alpha in border]) == (second, [True, True])


def test_the_shadow_of_a_low_window_has_no_seam(qapp):
    for scale in (1, 1.5):
        image = canvas(scale)
        with paint.painting(image) as painter:
            paint.shadow(painter, QRectF(28, 28, 241, 71), 16, 28)
        beside = opacity_down(image, round(24 * scale))[round(54 * scale) : round(84 * scale)]
        assert 0 < min(beside) >= max(beside) - 1
