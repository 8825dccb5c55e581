import random
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QApplication

from popup_gui import workers
from popup_gui.dialogs.attachment_bar import Thumbnail
from popup_gui.pictures import packing
from popup_gui.widgets.text import Text
from tests.harness.dragging import drag_enter


@pytest.fixture(autouse=True)
def empty_clipboard(qapp):
    yield
    qapp.clipboard().clear()


def noise(side):
    return QImage(random.Random(1).randbytes(side * side * 3), side, side, QImage.Format.Format_RGB888).copy()


def drop(stage, *files):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(file) for file in files])
    how = (
        Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.ShiftModifier,
    )
    dropped = QDropEvent(QPointF(200, 200), *how)
    for event in (drag_enter(QPointF(200, 200), *how), dropped):
        QApplication.sendEvent(stage.window.windowHandle(), event)
    stage.settle()
    return dropped


def file_of(folder, name, size):
    (folder / name).write_bytes(bytes(size))
    return folder / name


@pytest.mark.parametrize("keys", [["Ctrl+V"], ["1", "Ctrl+V"]])
def test_a_pasted_picture_gets_a_thumbnail_that_removes_it(stage, keys):
    entry = stage.ask()
    QApplication.clipboard().setImage(noise(40))
    stage.press(*keys)
    stage.qtbot.waitUntil(workers.is_idle)
    ((thumbnail,), (attached,)) = stage.visible(Thumbnail), entry.draft.attachments
    assert QImage(attached.path).width() == 40
    stage.click(thumbnail, QPoint(thumbnail.width() - 8, 8))
    assert (entry.draft.attachments, Path(attached.path).exists(), stage.visible(Thumbnail)) == ((), False, [])


def test_a_pasted_picture_is_in_an_answer_that_is_sent_before_it_has_been_encoded(stage):
    entry, gate, packed = stage.ask(), threading.Event(), []
    workers.run(gate.wait, lane=packing.LANE)
    QApplication.clipboard().setImage(noise(40))
    stage.press("Ctrl+V")
    packing.pack(entry.draft.attachments, packed.extend)
    gate.set()
    stage.qtbot.waitUntil(workers.is_idle)
    assert [QImage.fromData(sent.image).width() for sent in packed] == [40]
    assert entry.draft.attachments[0].size == len(packed[0].data)


def test_a_dropped_file_is_copied_at_once_and_never_moved(stage, tmp_path):
    entry, log = stage.ask(), file_of(tmp_path, "日志 #1.txt", 3)
    assert drop(stage, log).dropAction() == Qt.DropAction.CopyAction
    log.write_text("changed since")
    assert [(sent.name, sent.data, sent.image) for sent in packing.packed(entry.draft.attachments)] == [
        ("日志 #1.txt", bytes(3), None)
    ]


@pytest.mark.parametrize(
    ("sizes", "kept", "reason"),
    [
        ([(10 << 20) + 1], 0, "a file may be at most 10 MiB"),
        ([10 << 20, 10 << 20, 1], 2, "all files may be at most 20 MiB"),
        ([1] * 11, 10, "an answer takes at most 10 files"),
    ],
)
def test_what_is_over_a_limit_is_refused_by_name(stage, tmp_path, sizes, kept, reason):
    entry = stage.ask()
    drop(stage, *(file_of(tmp_path, f"f{number}", size) for number, size in enumerate(sizes)))
    assert len(entry.draft.attachments) == kept
    assert f"f{kept} was not attached: {reason}." in [text.toPlainText() for text in stage.visible(Text)]


def test_a_folder_is_refused(stage, tmp_path):
    entry = stage.ask()
    drop(stage, tmp_path)
    assert (entry.draft.attachments, stage.visible(Text)[-1].toPlainText().endswith("it is not a file.")) == ((), True)


def test_large_pictures_are_scaled_to_share_the_result_and_their_files_are_not(stage, tmp_path):
    entry = stage.ask()
    noise(1000).save(str(tmp_path / "noise.png"))
    drop(stage, *[tmp_path / "noise.png"] * 3)
    packed = packing.packed(entry.draft.attachments)
    assert sum(len(sent.image) for sent in packed) <= 600_000
    assert [(QImage.fromData(sent.image).isNull(), QImage.fromData(sent.data).width()) for sent in packed] == [
        (False, 1000)
    ] * 3
