"""Preloads code in a new GUI's first seconds, so that later requests appear quickly.

To start fast, the GUI loads dialogs, message models and most Qt classes lazily. This module uses each once, off screen.
It imports all other modules too, because a lazy import after an upgrade would mix new code with old.
"""

import pkgutil
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from PySide6.QtCore import QObject, QTimer

from popup_gui.dialogs import dialog_for
from popup_gui.hub.inbox import Inbox
from popup_gui.hub.new_draft import new_draft
from popup_gui.widgets.field import FieldContext
from popup_protocol.language import translator
from popup_protocol.model import Model
from popup_protocol.wire.messages import InteractionPayload

_AFTER_MS, _BETWEEN_MS = 500, 2
# Sample requests of the kinds that a session usually sends first.
_SAMPLES: dict[str, dict[str, Any]] = {
    "ask-user-question": {"questions": [{"question": "Which?", "options": [{"label": "One"}, {"label": "Two"}]}]},
    "host-permission": {
        "action": "command",
        "subject": "make test",
        "grants": [{"kind": "rule", "tool": "Bash", "name": "make *", "scope": "project"}],
    },
}
# Modules not to preload: entry points, code for other processes, and system-specific code, which loads when needed.
_NOT_FOR_THIS_PROCESS = (
    "popup_gui.__main__",
    "popup_gui.headless",
    "popup_gui.pictures.plain_packing",
    "popup_gui.startup",
    "popup_gui.syntax.lexing",
    *(f"popup_gui.system.{name}" for name in ("macos", "tiling", "windows", "x11", "xcb")),
    "popup_protocol.kinds.picture_files",
    # The phone's code is loaded only when the phone is turned on.
    "popup_gui.hub.phone",
    "popup_gui.windows.phone",
)


def begin_soon(owner: QObject, inbox: Inbox) -> None:
    steps = _steps(inbox)

    def take_step() -> None:
        # Run one warm-up step per iteration of the event loop, so that keyboard input is not delayed.
        with suppress(StopIteration, ImportError):
            next(steps)
            QTimer.singleShot(_BETWEEN_MS, owner, take_step)

    QTimer.singleShot(_AFTER_MS, owner, take_step)


def _steps(inbox: Inbox) -> Iterator[object]:
    for kind, request in _SAMPLES.items():
        yield (draft := new_draft(InteractionPayload(id="sample", kind=kind, request={"topic": "Sample", **request})))
        yield (dialog := dialog_for(kind))
        # Skip building the sample dialog if a request is open, because it is the only slow step.
        if not inbox.entries:
            sample = dialog(draft, FieldContext(translator("en")))
            sample.grab()
            sample.deleteLater()
    yield from _built(Model)
    for package in ("popup_protocol", "popup_gui"):
        yield from map(import_module, _modules_of(package))


def _built(base: type[Model]) -> Iterator[object]:
    for model in base.__subclasses__():
        yield model.model_rebuild()
        yield from _built(model)


def _modules_of(package: str) -> Iterator[str]:
    for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}."):
        if module.name not in _NOT_FOR_THIS_PROCESS:
            yield module.name
            if module.ispkg:
                yield from _modules_of(module.name)
