"""Detects options that only mean "let me type my own answer", because they duplicate the window's Other option."""

import re

_OTHER = re.compile(
    r"(others?|其他|其它)\W*"
    r"((please )?(specify|describe|explain|type|enter|write|custom|free[ -]?text)\b[\w ]{0,20}|请\w{1,8}|自定义)?\W*",
    re.IGNORECASE,
)
_NAME = (
    r"something (else|different)( entirely)?|(an)?other|others|(an)?other (answer|option|choice|idea)s?"
    r"|(a )?different (answer|option)|(a )?custom (answer|input|response|text)|my own( answer)?|free[ -]?(text|form)"
    r"|(其他|其它|别的|其餘)(的|选项|選項|答案|想法|方案|情况|选择)?|自定义(输入|答案|回答)|我有(其他|别的)想法"
)
# These labels can be real answers, so they mean Other only if followed by words such as "please specify".
_MAYBE = r"custom|none|neither|none of (these|those|the above)|not listed|自定义|(以上)?[都均]不(是|对|合适|符合)"
_INVITATION = (
    r"(please |i['’]ll |i will |i can |i want to |let me )?"
    r"(specify|describe|explain|type|enter|write|provide|add|give|fill|clarify|elaborate|tell (me|us|you))"
    r"( (it|in|my|your|own|an|a|the|answer|details?|input|below|here|more|what|manually|myself|yourself))*"
    # Matches Chinese phrases like "let me type it": optional subjects and adverbs, one or two verbs, then any object.
    r"|(请|請|让|讓|由|我|你|您|用户|将|將|会|會|来|來|要|想|可以?|需|自行|自己|手动|手動|另行|另外|稍后|具体|具體|详细|詳細"
    r"|进一步|在?下[方面]|在?备注[中里]){0,6}"
    r"(补充|補充|说明|說明|注明|註明|输入|輸入|填写|填寫|描述|指定|提供|告知|告诉[你我]|自定义){1,2}"
    r"(一下)?(具体|详细|更多|我的|自己的)?(内容|信息|答案|细节|需求|想法)?"
)
_OWN_WORDS = (
    r"(please|i['’]ll|i will|let me) (specify|type)( it)?( myself)?|write[ -]in"
    r"|(i['’]ll |i will |let me )?(type|enter|write) (my|your) own( answer)?|自行(输入|填写)|我自己(输入|填写)"
)
_CATCH_ALL = rf"\W*(({_NAME})\W*({_INVITATION})?|({_MAYBE})\W*({_INVITATION})|{_OWN_WORDS})\W*"
_LONGEST = 80


def is_other(label: str) -> bool:
    """Whether the label is the word Other itself."""
    return len(label) <= _LONGEST and _OTHER.fullmatch(label.strip()) is not None


def is_catch_all(label: str) -> bool:
    """Whether the label just means "Other". Labels like "Other services" and "None of the above" are real answers."""
    return len(label) <= _LONGEST and (is_other(label) or re.fullmatch(_CATCH_ALL, label, re.IGNORECASE) is not None)
