"""The host-question kind: questions forwarded from a host's built-in question tool.

Their options are kept unchanged, and answers are returned as lists.
"""

from typing import Annotated

from pydantic import Field, ValidationInfo, field_validator

from popup_protocol.kinds.arguments import LenientList
from popup_protocol.kinds.question_view import QuestionTool
from popup_protocol.kinds.questions import Option, Question, Questionnaire
from popup_protocol.kinds.replies import Replies
from popup_protocol.kinds.tool import Result, present

KIND = "host-question"


class HostQuestion(Question):
    @field_validator("options")
    @classmethod
    def _enough_real_options(cls, options: tuple[Option, ...], info: ValidationInfo) -> tuple[Option, ...]:
        """Skip the base class's check, because the host has accepted these options, even a single one or an "Other"."""
        return options


class HostQuestionnaire(Questionnaire):
    questions: Annotated[tuple[HostQuestion, ...], LenientList] = Field(min_length=1, max_length=100)


class AskHostQuestion(QuestionTool[HostQuestionnaire]):
    kind = KIND
    request_model = HostQuestionnaire
    is_published = False
    leaves_to_terminal = True

    def answered(self, request: HostQuestionnaire, value: Replies) -> Result:
        pairs = zip(request.questions, value.replies, strict=True)
        replies = [{"answers": reply.parts(question), **present(note=reply.note)} for question, reply in pairs]
        return present(replies=replies, extraInfo=value.extra_info)


TOOL = AskHostQuestion()
