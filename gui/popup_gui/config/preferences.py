"""The Qt wrapper for the settings: watches their file, applies the theme, and emits a signal for each change."""

import logging
import time

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from popup_gui.hub.settings import LiveSettings
from popup_gui.language import own_language
from popup_gui.look.theme import theme
from popup_protocol.language import Translate, translator
from popup_protocol.storage import paths
from popup_protocol.storage.files import private_folder

log = logging.getLogger(__name__)

_LOOK = {"theme", "language", "text_size", "motion", "quick_replies"}


class Preferences(QObject):
    changed = Signal()
    # Emitted when a setting in `_LOOK`, such as the theme, changes. Every window must then be rebuilt.
    look_changed = Signal()
    problem_found = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.live = live = LiveSettings(time.time)
        self.settings = live.current
        self.do_not_disturb = live.do_not_disturb
        self.change = live.change
        live.changed.connect(self._follow_settings)
        live.problem_found.connect(self.problem_found.emit)
        theme.apply(self.settings)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        # Wait briefly before reloading, because text editors save a file in several steps.
        self._settled = QTimer(self, singleShot=True, interval=150)
        self._settled.timeout.connect(self.reload)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(lambda: self._settled.start())
        self._watcher.directoryChanged.connect(lambda: self._settled.start())
        self._watch()

    @property
    def problem(self) -> str | None:
        return self.live.problem

    @property
    def tr_own(self) -> Translate:
        """Return the translator for UI text that is not part of a request, such as the tray's menu."""
        return translator(own_language(self.settings))

    def reload(self) -> None:
        self._watch()
        self.live.reload()

    def _follow_settings(self) -> None:
        old, self.settings = self.settings, self.live.current
        if any(getattr(old, name) != getattr(self.settings, name) for name in _LOOK):
            self._restyle()
        self.changed.emit()

    def _follow_system(self) -> None:
        if self.settings.theme == "system":
            self._restyle()

    def _restyle(self) -> None:
        theme.apply(self.settings)
        self.look_changed.emit()

    def _watch(self) -> None:
        # Watch the folder as well as the file, because Qt cannot watch a missing file and drops a replaced one.
        file = paths.settings_file()
        try:
            wanted = {str(path) for path in (private_folder(file.parent), file) if path.exists()}
        except OSError as error:
            log.warning("changes to the settings will not be noticed: %s", error)
            return
        if unwatched := wanted - {*self._watcher.files(), *self._watcher.directories()}:
            self._watcher.addPaths(list(unwatched))
