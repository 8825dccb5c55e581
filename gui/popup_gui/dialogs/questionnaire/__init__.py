"""The dialog for ask-user-question."""

from popup_gui.dialogs.questionnaire.dialog import QuestionnaireDialog

DIALOG = QuestionnaireDialog
