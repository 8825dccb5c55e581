"""What the person answered to a questionnaire."""

from typing import Self

from popup_protocol.kinds.questions import Question, Questionnaire
from popup_protocol.model import Model, Text
from popup_protocol.text import numerals

SKIPPED = "(skipped)"
SECRET = "(secret)"


class Reply(Model):
    """The answer to one question. `text` is the Other text, or the whole answer to a question without options."""

    chosen: tuple[int, ...] = ()
    text: Text = ""
    note: Text = ""

    def wording(self, question: Question) -> str:
        """Return the answer as text, or "" if it is blank. A secret is replaced by a placeholder."""
        if question.type == "secret":
            return SECRET if self.text else ""
        return ", ".join(self.parts(question))

    def parts(self, question: Question) -> list[str]:
        labels = question.answers_for(self.chosen)
        return [*labels, self.text] if self.text.strip() else labels

    def is_blank(self, question: Question) -> bool:
        return not self.chosen and not (self.text if question.type == "secret" else self.text.strip())

    def answers(self, question: Question) -> bool:
        if self.is_blank(question) or not all(0 <= index < len(question.options) for index in self.chosen):
            return False
        if question.type == "number":
            try:
                return self.text == numerals.plain(numerals.read(self.text, ".", question.min, question.max))
            except numerals.BadNumber:
                return False
        has_text = bool(self.text.strip())
        if has_text and question.options and not question.offers_other:
            return False
        return len(self.chosen) + has_text <= 1 or question.multi_select

    def skips(self, question: Question) -> bool:
        return question.optional and self.is_blank(question)


class Replies(Model):
    replies: tuple[Reply, ...]
    extra_info: Text = ""

    def checked(self, request: Questionnaire) -> Self:
        if len(self.replies) != len(request.questions):
            raise ValueError(f"it has {len(self.replies)} answers for {len(request.questions)} questions")
        for index, (reply, question) in enumerate(zip(self.replies, request.questions, strict=True)):
            if not reply.answers(question) and not reply.skips(question):
                hint = "" if question.offers_other else ": only an option will do"
                raise ValueError(f"questions[{index}] has no valid answer{hint}")
        return self
