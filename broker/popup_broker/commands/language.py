"""The language in which a command speaks to the person."""

import argparse
import locale

from popup_broker.server.options import Options
from popup_protocol.storage import settings


def language_of(flags: argparse.Namespace) -> str:
    chosen, options = settings.load().settings.language, Options(flags)
    # On macOS and Windows only the terminal's locale is known. Windows spells it "Chinese (Simplified)_China.936".
    of_terminal = "zh" if locale.setlocale(locale.LC_CTYPE).lower().startswith(("zh", "chinese")) else "en"
    return options.language or ((options.system_language or of_terminal) if chosen == "system" else chosen)
