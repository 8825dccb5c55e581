import pytest
from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QDesktopServices, QTextDocument
from PySide6.QtWidgets import QApplication

from popup_gui import workers
from popup_gui.look.theme import color
from popup_gui.look.tokens import Color
from popup_gui.widgets.text import Text


def details(stage, markdown):
    stage.confirm(details=markdown)
    return stage.visible(Text)[-1]


def ink_of(text, words):
    return text.document().find(words).charFormat().foreground().color()


@pytest.mark.parametrize(
    "source",
    [
        '<img src="file:///etc/hostname"><b>bold</b>',
        "[run](file:///etc/passwd)",
        "[run](javascript:alert(1))",
        "![picture](/etc/hostname)",
        "<a href='https://example.com'>x</a>",
    ],
)
def test_html_pictures_and_other_links_stay_text(stage, source):
    text = details(stage, source)
    assert text.toPlainText() == source
    assert not [form for form in text.document().allFormats() if form.isImageFormat() or form.toCharFormat().isAnchor()]


def test_no_file_is_ever_loaded(stage, tmp_path):
    text = details(stage, "x")
    stage.window.grab().save(str(tmp_path / "real.png"))
    loaded = text.document().resource(
        QTextDocument.ResourceType.ImageResource, QUrl.fromLocalFile(tmp_path / "real.png")
    )
    assert loaded.width() == 1


def test_a_link_shows_its_true_address_and_opens_only_on_a_click(stage, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toEncoded().data()))
    text = details(stage, "[https://apple.com](https://аpple.com/x)")
    assert (text.toPlainText(), opened) == ("https://apple.com (https://аpple.com/x → xn--pple-43d.com)", [])
    stage.click(text, QPoint(20, 12))
    assert opened == [b"https://xn--pple-43d.com/x"]


def test_an_entity_stays_as_it_was_written(stage):
    assert details(stage, "a&#x202e;b &amp;").toPlainText() == "a&#x202e;b &amp;"


def test_diffs_and_code_are_coloured_and_keep_every_character(stage):
    text = details(stage, "```diff\n-  old <a>\n+  new\n```\n```python\nreturn  'x'\n```\n```nonsense\n\ta & b\n```")
    stage.qtbot.waitUntil(workers.is_idle, timeout=20_000)
    inks = [color(ink) for ink in (Color.RED_TEXT, Color.GREEN_TEXT, Color.PURPLE_TEXT)]
    assert [ink_of(text, words) for words in ("old", "new", "return")] == inks
    assert [line for line in text.toPlainText().split("\n") if line] == [
        "-  old <a>",
        "+  new",
        "return  'x'",
        "nonsense",
        "\ta & b",
    ]


def test_lists_and_tables_are_drawn_as_such(stage):
    document = details(stage, "- one\n\n| a | b |\n|---|---|\n| 1 | 2 |").document()
    assert document.find("one").block().text() == "•\tone"
    assert document.find("2").currentTable().columns() == 2


@pytest.mark.parametrize("before", ["", "Words\n\n", "> "])
@pytest.mark.parametrize("word", ["one", "שלום"])
def test_a_tables_lines_run_between_its_cells(stage, before, word):
    quote = before if before == "> " else ""
    text = details(stage, f"{before}| {word} | two |\n{quote}|---|--:|\n{quote}| three | four |\n\nAfter")
    picture = text.viewport().grab().toImage()

    def start(word):
        cursor = text.document().find(word)
        cursor.setPosition(cursor.selectionStart())
        return text.cursorRect(cursor)

    def lines(points):
        return sum(picture.pixel(*point) != picture.pixel(0, 0) for point in points)

    # Both paths keep to the cells' padding, where there are no letters.
    three, four, after = start("three"), start("four"), start("After")
    across = [(x, three.top() - 2) for x in range(three.left() - 14, picture.width())]
    down = [(four.left() - 4, y) for y in range(start("two").top() - 8, after.top())]
    assert (lines(across), lines(down)) == (3, 3)


def test_long_details_scroll_by_key_and_can_be_copied(stage):
    text = details(stage, "\n\n".join(map(str, range(200))))
    stage.press("PgDown")
    assert text.verticalScrollBar().value() > 0
    text.selectAll()
    stage.press("Ctrl+C")
    assert QApplication.clipboard().text().split() == [str(number) for number in range(200)]


def test_a_megabyte_with_no_space_in_it_is_all_there(stage):
    text = details(stage, "x" * 1_000_000 + "END")
    assert len(text.toPlainText()) < 30_000
    text.scroll_to_end()
    stage.qtbot.waitUntil(lambda: text.toPlainText().endswith("END"))
    text.selectAll()
    stage.press("Ctrl+C")
    assert QApplication.clipboard().text() == "x" * 1_000_000 + "END"
