"""The dialog that asks one or more questions (the `ask-user-question` tool)."""

from popup_gui.dialogs.questionnaire.dialog import QuestionnaireDialog

DIALOG = QuestionnaireDialog
