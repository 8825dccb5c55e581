"""Finds the dangerous parts of a shell command or a permission rule, and gives a short reason for each.

The results are only warnings. No table can list every dangerous command, so nothing here calls a command safe.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from popup_protocol.kinds.permission_request import Grant
from popup_protocol.kinds.permission_shell import Command, Heredoc, Word, commands_in, substitutions_in
from popup_protocol.language import Translate

_SHELLS = r"(?:ba|z|da|k|fi|c|tc)?sh|eval|source|\.|pwsh|powershell|iex|invoke-expression"
_INTERPRETERS = rf"{_SHELLS}|python[\d.]*|perl|ruby|node|php"
_DOWNLOADERS = "curl|wget|fetch|iwr|irm|invoke-webrequest|invoke-restmethod"
_DATABASE_CLIENTS = "psql|mysql|mariadb|sqlite3|sqlcmd|duckdb|clickhouse-client|mongo|mongosh"
# Programs that take their own options and then run another command, as in `sudo -u bob rm x`.
_WRAPPERS = (
    "sudo|doas|pkexec|su|runas|env|xargs|nohup|time|timeout|nice|exec|command|builtin|watch|ssh|find|cmd|npx|busybox"
)
# The keywords and assignments that can stand before a program's name.
_PREAMBLE = re.compile(r"if|then|elif|else|do|while|until|!|\{|\w+=.*", re.DOTALL)
SHELL_TOOLS = ("bash", "powershell", "shell")
# How many levels of nested scripts to scan, as in `sh -c "ssh host 'rm x'"`.
_MOST_DEPTH = 3
# How many words after a wrapper such as `sudo` to search for the program that it runs.
_MOST_WRAPPED_WORDS = 12
# How many earlier commands of a pipeline to search for a download, as in `curl … | sh`.
_MOST_PIPED = 4
# Stop scanning a command after this many words, because the window waits for the result.
_MOST_WORDS = 4000


class Danger(NamedTuple):
    """One kind of dangerous command. `program` and `arguments` are regular expressions that must match whole words."""

    program: str
    # Each pattern must match at least one argument. The arguments that match the last pattern are highlighted. If there
    # are no patterns, the program's name is highlighted instead.
    arguments: tuple[str, ...]
    reason: str


class Mark(NamedTuple):
    start: int
    end: int
    reason: str


class Findings(NamedTuple):
    marks: list[Mark]
    # The command's here-documents that hold plain data, as opposed to a script that will be run.
    texts: list[Heredoc]
    # Whether the scan stopped early because the command is too long.
    is_partial: bool


@cache
def table(tr: Translate) -> tuple[Danger, ...]:
    deletes, discards = tr("Deletes files"), tr("Discards uncommitted changes")
    overwrites, removes_remote = tr("Overwrites the remote branch"), tr("Deletes branches on the remote")
    wipes, drops = tr("Overwrites a disk or a file"), tr("Deletes data from a database")
    tears_down = tr("Deletes servers or their data")
    return (
        Danger("rm|rmdir|unlink|shred|del|erase|rd|remove-item|rimraf", (), deletes),
        Danger("find", ("-delete",), deletes),
        Danger("rsync", ("--del.*|--remove-source-files",), deletes),
        Danger("git", ("push", r"--force.*|-[a-eg-z]*f[a-z]*|--mirror|\+.+"), overwrites),
        Danger("git", ("push", "--delete|-d|--prune|:.+"), removes_remote),
        Danger("git", ("reset", "--hard"), discards),
        Danger("git", ("checkout|switch", r"--|\.|-f|--force|--discard-changes"), discards),
        Danger("git", ("restore",), discards),
        Danger("git", ("stash", "drop|clear"), discards),
        Danger("git", ("clean", "--force|-[a-eg-zA-Z]*f[a-zA-Z]*"), tr("Deletes untracked files")),
        Danger("git", ("branch", "-D"), tr("Deletes a branch that may not be merged")),
        Danger("git", ("filter-branch|filter-repo",), tr("Rewrites the history")),
        Danger("dd", ("of=(?!/dev/null).+",), wipes),
        Danger(r"mkfs(?:\..+)?|wipefs|fdisk|parted|truncate|format-volume", (), wipes),
        Danger(_DATABASE_CLIENTS, (r"(?is).*\b(?:drop\s|dropDatabase|truncate\s|delete\s+from\b).*",), drops),
        Danger("dropdb", (), drops),
        Danger("redis-cli", ("(?i)flushall|flushdb",), drops),
        Danger("terraform|tofu|pulumi|cdk", ("-?destroy",), tears_down),
        Danger("kubectl|helm|gcloud|az|aws|gh", ("delete(?:-.+)?|uninstall|terminate-instances|rm|rb",), tears_down),
        Danger("docker|podman", ("prune",), tears_down),
        Danger("docker|podman", ("volume", "rm"), tears_down),
        Danger("docker|podman|docker-compose", ("down", "-v|--volumes"), tears_down),
        Danger("sudo|doas|pkexec|su|runas", (), tr("Runs with an administrator's rights")),
        Danger("start-process", ("(?i)runas",), tr("Runs with an administrator's rights")),
        Danger("chmod", (r"0?777|[ao]\+r?wx?|[ug]*\+s|[246][0-7]{3}",), tr("Gives other users more rights")),
        Danger("shutdown|reboot|poweroff|halt", (), tr("Stops this machine")),
    )


def look_through(tr: Translate, command: str) -> Findings:
    search = _Search(tr, command)
    search.read(0, len(command), 0)
    return Findings(sorted(set(search.marks)), sorted(search.texts), search.words_left < 0)


def rule_warning(tr: Translate, grant: Grant) -> str:
    """Return a warning if the rule allows more than it seems to, or "" if no danger is known."""
    if grant.kind != "rule" or grant.tool.lower() not in SHELL_TOOLS:
        return tr("Broad: allows every use of this tool") if grant.kind == "rule" and grant.name == "*" else ""
    fixed, wildcard, _ = grant.name.replace(":*", " *").partition("*")
    marks = look_through(tr, fixed).marks
    if grant.name and not wildcard:
        return marks[0].reason if marks else ""
    program, *arguments = fixed.split() or [""]
    program = _program(program)
    runs_anything = re.fullmatch(f"{_INTERPRETERS}|{_WRAPPERS}", program) and set(arguments) <= {"-c", "-e"}
    if not program or (runs_anything and program != "find"):
        return tr("Broad: allows any command")
    # The wildcard could match dangerous arguments, so warn unless the rule names another subcommand, as in `git log *`.
    reasons = [mark.reason for mark in marks] + [
        row.reason
        for row in _rows(tr, program)
        if not arguments or not row.arguments or any(re.fullmatch(row.arguments[0], word) for word in arguments)
    ]
    return tr("Broad: also allows a command that {does}").format(does=_lowered(reasons[0])) if reasons else ""


class _Search:
    """A scan for dangers in one command, including the scripts that it passes to other shells."""

    def __init__(self, tr: Translate, text: str) -> None:
        self._tr = tr
        self._text = text
        self.marks: list[Mark] = []
        self.texts: list[Heredoc] = []
        self.words_left = _MOST_WORDS

    def read(self, start: int, end: int, depth: int, within: Command | None = None) -> None:
        if depth > _MOST_DEPTH or self.words_left < 0:
            return
        commands, is_whole = commands_in(self._text, start, end, self.words_left)
        self.words_left -= sum(1 + len(command.words) for command in commands) if is_whole else _MOST_WORDS + 1
        # A here-document that is piped on, as in `cat <<EOF | sh`, is read by the next command.
        readers = {id(command.piped_from): command for command in commands}
        for command in commands:
            command.within = command.within or within
            self._check_words(command, depth)
            self._check_download(command)
            for heredoc in command.heredocs:
                self._check_heredoc(heredoc, [command, readers.get(id(command), command)], depth)

    def _check_words(self, command: Command, depth: int) -> None:
        for program, word, arguments in _calls(command):
            for row in _rows(self._tr, program):
                found = [[one for one in arguments if re.fullmatch(pattern, one.text)] for pattern in row.arguments]
                if all(found):
                    self.marks += [Mark(one.start, one.end, row.reason) for one in (found[-1] if found else [word])]
            if re.fullmatch(f"{_SHELLS}|ssh|su|cmd|watch", program):
                for script in (one for one in arguments if self._text[one.start] in "'\""):
                    self.read(script.start + 1, script.end - 1, depth + 1, command)
        for word in command.words:
            if self._text[word.start] != "'":
                for start, end in substitutions_in(self._text, word.start, word.end):
                    self.read(start, end, depth + 1, command)
        for output in command.outputs:
            if re.match(r"/dev/(?:[shv]d[a-z]|nvme|r?disk|mmcblk)", output.text):
                self.marks.append(Mark(output.start, output.end, self._tr("Overwrites a disk or a file")))

    def _check_download(self, command: Command) -> None:
        """Marks `curl … | sh`, `sh <(curl …)` and `sh -c "$(curl …)"`."""
        pairs = [(command, command.within)]
        source = command.piped_from
        # Do not flag `curl … | python -m json.tool`: an interpreter with its own script treats its input as data.
        runs_input = source and _word_for(command, _INTERPRETERS) and not _names_script(command)
        while source and runs_input and len(pairs) <= _MOST_PIPED:
            pairs.append((source, command))
            source = source.piped_from
        for downloader, runner in pairs:
            download, run = _word_for(downloader, _DOWNLOADERS), runner and _word_for(runner, _INTERPRETERS)
            if download and run:
                reason = self._tr("Runs a download as a program")
                self.marks += [Mark(word.start, word.end, reason) for word in (download, run)]

    def _check_heredoc(self, heredoc: Heredoc, readers: list[Command], depth: int) -> None:
        if any(_word_for(reader, f"{_SHELLS}|ssh|su") for reader in readers):
            self.read(heredoc.start, heredoc.end, depth + 1)
            return
        inner = substitutions_in(self._text, heredoc.start, heredoc.end) if heredoc.is_expanded else []
        for start, end in inner:
            self.read(start, end, depth + 1)
        if any(_word_for(reader, _DATABASE_CLIENTS) for reader in readers):
            statements = re.compile(r"(?i)\b(?:drop|truncate|delete\s+from)\b")
            for match in statements.finditer(self._text, heredoc.start, heredoc.end):
                self.marks.append(Mark(*match.span(), self._tr("Deletes data from a database")))
        elif not inner and not any(_word_for(reader, _INTERPRETERS) for reader in readers):
            self.texts.append(heredoc)


def _calls(command: Command) -> Iterator[tuple[str, Word, list[Word]]]:
    """Yield (program, word, arguments) for each program that the command may run.

    After a wrapper such as `sudo`, every word is treated as a possible program name.
    """
    words = command.words
    first = next((index for index, word in enumerate(words) if not _PREAMBLE.fullmatch(word.text)), len(words))
    is_wrapped = first < len(words) and re.fullmatch(_WRAPPERS, _program(words[first].text))
    for index in range(first, min(len(words), first + (_MOST_WRAPPED_WORDS if is_wrapped else 1))):
        # Skip a "." after a wrapper, as in `find .`, because it usually means the current folder and not `source`.
        if index == first or words[index].text != ".":
            yield _program(words[index].text), words[index], words[index + 1 :]


def _word_for(command: Command, programs: str) -> Word | None:
    return next((word for program, word, _ in _calls(command) if re.fullmatch(programs, program)), None)


def _names_script(command: Command) -> bool:
    return any(
        re.fullmatch(_INTERPRETERS, program) and arguments and arguments[0].text in ("-c", "-m", "-e", "-ne", "-pe")
        for program, _, arguments in _calls(command)
    )


def _rows(tr: Translate, program: str) -> list[Danger]:
    return [row for row in table(tr) if re.fullmatch(row.program, program)] if _any_row(tr).fullmatch(program) else []


@cache
def _any_row(tr: Translate) -> re.Pattern[str]:
    return re.compile("|".join(row.program for row in table(tr)))


def _program(word: str) -> str:
    return word.rpartition("/")[2].lower().removesuffix(".exe")


def _lowered(reason: str) -> str:
    return reason[0].lower() + reason[1:]
