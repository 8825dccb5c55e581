"""One dialog for each tool, and the registry of them."""

from typing import Any

from popup_gui.dialogs.confirm import ConfirmDialog
from popup_gui.dialogs.dialog import Dialog
from popup_gui.dialogs.notice import NoticeDialog
from popup_gui.dialogs.questionnaire.dialog import QuestionnaireDialog

_ALL: tuple[type[Dialog[Any]], ...] = (QuestionnaireDialog, ConfirmDialog, NoticeDialog)

DIALOGS = {dialog.kind: dialog for dialog in _ALL}
