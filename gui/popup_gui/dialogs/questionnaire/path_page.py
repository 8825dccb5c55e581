"""The pages for a path question. Local paths get completion, a file picker and drag and drop. Remote ones do not."""

import os
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QSizePolicy

from popup_gui import system, workers
from popup_gui.dialogs.attachment_bar import accept_as_copy
from popup_gui.dialogs.questionnaire.line_pages import LinePage
from popup_gui.look import icons
from popup_gui.look.tokens import RING, TINT, Color
from popup_gui.widgets.button import Face, LineButton, QuietButton
from popup_gui.widgets.guarding import report_uncovering
from popup_gui.widgets.keys import Keymap
from popup_gui.widgets.layout import beside_gutter, column, keeps_room_when_hidden
from popup_gui.widgets.shortcut_bar import Hint
from popup_protocol.system import typed_paths
from popup_protocol.text import direction
from popup_protocol.text.visible import encodable, one_line

_ROWS = 4
_MOST_ENTRIES = 100_000


class Completions(NamedTuple):
    # The typed text, up to and including its last path separator.
    folder: str = ""
    # The entries of `folder` that start with the rest of the typed text. Folder names end with a separator.
    names: tuple[str, ...] = ()
    exists: bool = False
    # The typed path with its shell quoting or similar syntax removed, or "" if it has none.
    meant: str = ""


def completions_of(typed: str, project: str) -> Completions:
    """Return the completions of a path relative to `project`. This can block, so run it on a worker."""
    if (meant := typed_paths.meant(typed.strip(), project)) != typed.strip():
        return Completions(meant=meant)
    start = os.path.basename(typed)  # noqa: PTH119 (A Path would drop the separator that ends a folder.)
    folder = typed.removesuffix(start)
    try:
        place = Path(project, Path(folder).expanduser())
        exists = Path(project, Path(typed).expanduser()).exists()
        with os.scandir(place) as entries:
            names = [
                entry.name + os.sep * entry.is_dir()
                for entry in islice(entries, _MOST_ENTRIES)
                if entry.name.lower().startswith(start.lower()) and (start or not entry.name.startswith("."))
            ]
    except (OSError, ValueError, RuntimeError):
        return Completions()
    # Prefer names that match the typed case. Drop names that are not valid Unicode, since they cannot be sent.
    names = [name for name in names if name.startswith(start)] or names
    return Completions(
        folder, tuple(sorted((name for name in names if encodable(name) == name), key=str.lower)), exists
    )


class _Suggestion(LineButton):
    """A row under the field that offers one completion."""

    inset = (RING, 0)

    def __init__(self, on_press: Callable[[], None]) -> None:
        super().__init__("", on_press)
        self._is_current = False
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        keeps_room_when_hidden(self)

    def show_name(self, name: str, is_current: bool) -> None:
        self.setAccessibleName(name)
        self._is_current = is_current
        self.setHidden(not name)
        self.update()

    def appearance(self) -> Face:
        name = self.accessibleName()
        icon = icons.folder if name.endswith(os.sep) else icons.file
        fill = (Color.BLUE, TINT * 1.5) if self._is_current else None
        return Face(direction.as_code(one_line(name)), Color.TEXT, icon=icon, fill=fill, radius=6, text_size=13)


class RemotePathPage(LinePage):
    """The page for a path on another machine. The path is plain text, because this computer cannot check it."""

    def _build(self) -> None:
        tr, machine = self._context.tr, self._draft.machine
        self._lay_out_field(icons.folder, how=tr("A path on {machine}").format(machine=machine))
        self._say(tr("This path is on {machine}, so this computer's files are not offered.").format(machine=machine))


class PathPage(LinePage):
    def _build(self) -> None:
        tr = self._context.tr
        self._found = Completions()
        self._job: workers.Job | None = None
        # Indexes of the suggestion selected with the arrow keys, and of the first visible suggestion.
        self._current: int | None = None
        self._first = 0
        self._completes_when_found = False
        self._rows = [_Suggestion(partial(self._press_row, place)) for place in range(_ROWS)]
        placeholder = tr("Type a path, or drop a file here")
        self._lay_out_field(icons.folder, beside_gutter(column(*self._rows)), placeholder=placeholder)
        choose_file = QuietButton(icons.file, tr("Choose a file"), partial(self._pick, False), tr("File…"))
        choose_folder = QuietButton(icons.folder, tr("Choose a folder"), partial(self._pick, True), tr("Folder…"))
        self._field.add_button(choose_file)
        self._field.add_button(choose_folder)
        self.setAcceptDrops(True)
        self._show_suggestions()
        self._explain()

    def keymap(self) -> Keymap:
        keys = dict(super().keymap())
        keys["Ctrl+B"] = partial(self._pick, False)
        keys["Ctrl+D"] = partial(self._pick, True)
        if self._field.has_cursor:
            keys["Ctrl+V"] = self._paste
            if self._found.names:
                keys["Down"] = partial(self._move, 1)
            if self._current is not None:
                keys["Up"] = partial(self._move, -1)
            if self._text and (self._job or self._found.meant or self._can_complete):
                keys["Tab"] = self._complete
        return keys

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_path(event.mimeData()):
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self._enter(_local_path(event.mimeData()))
        accept_as_copy(event)

    def _own_hints(self) -> list[Hint]:
        tr, ctrl = self._context.tr, system.CTRL_NAME
        return [("Tab", tr("complete")), (f"{ctrl} B", tr("file")), (f"{ctrl} D", tr("folder"))]

    @property
    def _can_complete(self) -> bool:
        names = self._found.names
        return len(names) > 1 or any(self._found.folder + name != self._text for name in names)

    def _explain(self) -> None:
        if self._current is not None and self._text == self._found.folder + self._found.names[self._current]:
            self._say("")
            return
        if self._job:
            self._job.cancel()
        self._current = None
        self._completes_when_found = False
        work = partial(completions_of, self._text, self._draft.asker.project)
        self._job = workers.run(work, self._show_found, owner=self, lane="paths")

    def _show_found(self, found: Completions) -> None:
        tr = self._context.tr
        self._job = None
        self._found = found
        self._current = None
        self._first = 0
        self._show_suggestions()
        if found.meant:
            self._draft.take_path_as(self._step, self._text, found.meant)
            self._say(tr("The answer will be {path}").format(path=direction.as_code(one_line(found.meant, 400))))
        elif self._text.strip() and not found.exists and not found.names:
            self._say(tr("Nothing exists at this path yet."))
        else:
            count = len(found.names)
            self._say(tr("{count} names. ↓ goes through them.").format(count=count) if count > _ROWS else "")
        if self._completes_when_found and (found.meant or self._can_complete):
            self._complete()

    def _show_suggestions(self) -> None:
        names = self._found.names if self._can_complete else ()
        for index, suggestion in enumerate(self._rows, self._first):
            suggestion.show_name(names[index] if index < len(names) else "", index == self._current)

    def _complete(self) -> None:
        """Complete as a shell does: add the common prefix of the matches, or else cycle through them."""
        if self._job:
            self._completes_when_found = True
            return
        if self._found.meant:
            self._enter(self._found.meant)
            return
        common = self._found.folder + os.path.commonprefix(self._found.names)  # noqa: RUF071
        if self._current is None and len(common) >= len(self._text) and common != self._text:
            self._enter(common)
        else:
            self._move(1)

    def _move(self, by: int) -> None:
        self._current = 0 if self._current is None else (self._current + by) % len(self._found.names)
        self._first = max(self._current - _ROWS + 1, min(self._first, self._current))
        self._field.editor.setText(self._found.folder + self._found.names[self._current])
        self._show_suggestions()

    def _press_row(self, place: int) -> None:
        self._enter(self._found.folder + self._found.names[self._first + place])

    def _enter(self, path: str) -> None:
        self._current = None
        self.take_focus()
        self._field.editor.setText(path)

    def _paste(self) -> None:
        """Paste a file that was copied in a file manager as its path, and anything else as text."""
        if path := _local_path(QApplication.clipboard().mimeData()):
            self._enter(path)
        else:
            self._field.editor.paste()

    def _pick(self, folder: bool) -> None:
        tr = self._context.tr
        start = Path(self._draft.asker.project, os.path.expanduser(self._found.folder))  # noqa: PTH111
        picker = QFileDialog(self, tr("Choose a folder") if folder else tr("Choose a file"), str(start))
        picker.setFileMode(QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFile)
        picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picker.fileSelected.connect(lambda path: self._enter(str(Path(path))))
        report_uncovering(picker)
        picker.open()


def _local_path(source: QMimeData | None) -> str:
    return next((str(Path(url.toLocalFile())) for url in (source.urls() if source else ()) if url.isLocalFile()), "")
