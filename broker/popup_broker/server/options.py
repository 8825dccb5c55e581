"""Options from the command line and the environment that apply to all of this broker's requests."""

import argparse
import os

from popup_broker.bus.whereabouts import branch_of, own_terminal
from popup_protocol.system import desktop
from popup_protocol.wire.messages import Asker

# Tells the server that it was started from a terminal. `popup-mcp demo` sets it, as its pipes hide that fact.
IN_TERMINAL_VARIABLE = "POPUP_MCP_IN_TERMINAL"


class Options:
    """The settings that apply to every request of one process, read from its flags and its environment."""

    def __init__(self, flags: argparse.Namespace) -> None:
        self.language = desktop.language_of(flags.ui_lang) if flags.ui_lang else None
        self.timeout_seconds: float | None = flags.ui_timeout_seconds
        self.header: str | None = (flags.header_text or "").strip() or None
        self.max_wait_seconds: float | None = flags.max_wait_seconds
        # Ignore LANG on Windows and macOS, where it is unreliable. There the GUI asks the system instead.
        locale = desktop.locale_name(os.environ) if desktop.USES_DISPLAY_VARIABLES else None
        self.system_language = desktop.language_of(locale) if locale else None

    def asker(
        self, host: str, project: str | None = None, *, in_terminal: bool = False, knows_terminal: bool = True
    ) -> Asker:
        """Describe who asks. Pass `knows_terminal=False` if this process may run outside the agent's terminal."""
        project = project_folder() if project is None else project
        return Asker(
            host=host[:100],
            project=project,
            header=self.header,
            language=self.language,
            system_language=self.system_language,
            in_terminal=in_terminal or IN_TERMINAL_VARIABLE in os.environ,
            branch=branch_of(project),
            terminal=own_terminal() if knows_terminal else None,
        )


def project_folder() -> str:
    try:
        return os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()  # noqa: PTH109
    except OSError:
        return ""  # The working folder has been deleted.
