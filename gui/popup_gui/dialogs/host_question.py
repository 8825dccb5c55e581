"""The dialog for questions from a host's built-in question tool. If cancelled, the host asks them in its terminal."""

from popup_gui.dialogs.questionnaire.dialog import QuestionnaireDialog
from popup_protocol.kinds.host_question import KIND


class HostQuestionDialog(QuestionnaireDialog):
    kind = KIND
    leaves_to_terminal = True


DIALOG = HostQuestionDialog
