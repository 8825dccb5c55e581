"""`install --prompts`, `uninstall`, and what `doctor` says of the hooks."""

import json
import re
import signal
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from popup_broker import hosts
from popup_broker.cli import main
from popup_broker.commands.install import verdicts
from popup_broker.hosts.claude_code import install as claude
from popup_broker.hosts.common import places
from popup_broker.install import entry, hook_commands, jsonc, running
from popup_gui.startup.instance import quit_gui
from tests.harness.native import IS_WINE

WITH_HOOKS = ("claude-code", "codex", "gemini", "copilot", "opencode")
MINE = {"hooks": [{"type": "command", "command": "popup-mcp notify Done"}]}
SETTINGS = [
    None,
    "{}",
    '{"hooks": {}}',
    '\ufeff{\r\n\t"theme": "暗", // mine\r\n\t"hooks": {"Stop": [], "SessionEnd": [' + json.dumps(MINE) + "]},\r\n}",
]
needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="it runs a shell script")


@pytest.fixture(autouse=True)
def no_hosts_on_the_path(monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))


def path_of(host):
    return hosts.load(host, "install").setup().parts[0].path


def write(host, text):
    path = path_of(host)
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is not None:
        path.write_bytes(text.encode())
    return path


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and "popup" not in path.parts}


def hooks_of(host):
    return jsonc.parse(path_of(host).read_text("utf-8-sig"))["hooks"]


def verdict(title):
    return next(found for subject, found in verdicts() if subject == f"{title}'s own prompts")


@pytest.mark.parametrize("text", SETTINGS)
def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(home, text):
    for host in ("claude-code", "codex", "gemini"):
        write(host, text)
    before = files(home)
    assert main(["install", "--prompts", *WITH_HOOKS]) == 0
    installed = files(home)
    assert all(b"hook" in installed[path_of(host)] for host in WITH_HOOKS)
    assert main(["install", "--prompts", *WITH_HOOKS]) == 0
    assert files(home) == installed
    assert main(["uninstall"]) == 0
    assert files(home) == before


def test_the_persons_hooks_keep_their_places_and_outlast_an_uninstall():
    path = write("codex", json.dumps({"hooks": {"Stop": [MINE]}}))
    main(["install", "--prompts", "codex"])
    hooks = hooks_of("codex")
    assert (len(hooks["Stop"]), hooks["Stop"][0]) == (2, MINE)
    hooks["PermissionRequest"][0]["hooks"] += MINE["hooks"]
    path.write_text(json.dumps({"hooks": hooks}))
    main(["uninstall"])
    assert hooks_of("codex") == {"Stop": [MINE], "PermissionRequest": [MINE]}


@pytest.mark.parametrize("host", ["claude-code", "gemini"])
@pytest.mark.parametrize("first", [[], ["--prompts"]])
def test_hooks_do_not_come_back_from_a_file_that_was_edited_since(host, first):
    main(["install", "--prompts", host])
    path = path_of(host)
    path.write_text(path.read_text().replace("{", '{"theme": "dark",', 1))
    main(["uninstall", *first])
    main(["uninstall"])
    assert "popup-mcp" not in path.read_text() and "dark" in path.read_text()


def test_the_hooks_can_be_removed_alone():
    path = write("gemini", "{}")
    main(["install", "gemini"])
    plain = path.read_bytes()
    main(["install", "--prompts", "gemini"])
    main(["uninstall", "--prompts"])
    assert path.read_bytes() == plain


def test_prompts_are_only_mentioned_until_asked_for(capsys):
    claude, codex = write("claude-code", None), write("codex", None)
    main(["install"])
    assert "install --prompts`" in capsys.readouterr().out
    assert json.loads(claude.read_text()) == {"permissions": {"allow": ["mcp__popup-mcp"]}}
    main(["install", "--prompts"])
    assert "install --prompts codex`" in capsys.readouterr().out
    assert ("hooks" in claude.read_text(), codex.exists()) == (True, True)


@pytest.mark.parametrize(("typed", "is_routed"), [("y", True), ("", True), ("no", False), (EOFError, False)])
def test_a_person_at_a_terminal_is_asked_about_prompts(monkeypatch, typed, is_routed):
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    monkeypatch.setattr("popup_protocol.system.terminal.discard_typed_ahead", lambda: None)
    monkeypatch.setattr("builtins.input", Mock(side_effect=[typed]))
    assert main(["install", "claude-code"]) == 0
    assert ("PermissionRequest" in path_of("claude-code").read_text()) == is_routed


@pytest.mark.skipif(sys.platform == "win32", reason="Windows names and quotes programs differently")
@pytest.mark.parametrize("is_on_path", [True, False])
def test_install_ends_with_commands_that_work_as_printed(monkeypatch, capsys, tmp_path, is_on_path):
    (folder := tmp_path / "my bin").mkdir()
    for name in ("popup-mcp", "popup-mcp-gui"):
        (folder / name).touch(0o755)
    monkeypatch.setattr(sys, "argv", [str(folder / "popup-mcp")])
    monkeypatch.setenv("PATH", str(folder if is_on_path else tmp_path))
    main(["install", "claude-code"])
    *_, doctor, gui = (line.partition("run: ")[2] for line in capsys.readouterr().out.splitlines())
    full = (f"'{folder}/popup-mcp' doctor", f"'{folder}/popup-mcp-gui'")
    assert (doctor, gui) == (("popup-mcp doctor", "popup-mcp-gui") if is_on_path else full)


def test_claude_code_may_use_our_tools_until_they_are_uninstalled(capsys):
    path = write("claude-code", '{"permissions": {"allow": ["Read"]}}')
    main(["install", "--prompts", "claude-code"])
    assert "permission to use popup-mcp's own tools: installed" in capsys.readouterr().out
    main(["uninstall", "--prompts"])
    assert json.loads(path.read_text()) == {"permissions": {"allow": ["Read", "mcp__popup-mcp"]}}
    path.write_text(path.read_text().replace('"Read"', '"Read", "Edit"'))
    main(["uninstall"])
    assert json.loads(path.read_text()) == {"permissions": {"allow": ["Read", "Edit"]}}
    assert list(path.parent.iterdir()) == [path]


def test_claude_code_waits_only_for_the_hook_of_a_prompt():
    main(["install", "--prompts", "claude-code"])
    waited_for = [event for event in hooks_of("claude-code") if not first_hook("claude-code", event).get("async")]
    assert waited_for == ["PermissionRequest"]


def test_codex_waits_for_a_hook_only_once_it_has_been_named():
    def waited_for():
        hooks = {event: first_hook("codex", event) for event in hooks_of("codex")}
        assert ("--only-follow" in hooks["PermissionRequest"]["command"]) == hooks["PermissionRequest"]["async"]
        return [event for event, hook in hooks.items() if not hook["async"]]

    write("codex", None)
    main(["install", "--prompts"])
    assert waited_for() == []
    main(["install", "--prompts", "codex"])
    assert waited_for() == ["PermissionRequest"]
    main(["install", "--prompts"])
    assert waited_for() == ["PermissionRequest"]


@pytest.mark.parametrize("host", WITH_HOOKS)
def test_a_plain_install_updates_what_was_installed_before_and_widens_nothing(home, monkeypatch, host):
    main(["install", host])
    main(["install", "--prompts"])
    current = files(home)
    with monkeypatch.context() as earlier:
        earlier.setattr(entry, "own_path", lambda: str(home / "old/popup-mcp"))
        main(["install", "--prompts"])
    assert path_of(host).read_bytes() != current[path_of(host)]
    assert (main(["install", host]), files(home)) == (0, current)


@pytest.mark.parametrize(
    ("event", "command"),
    [("Stop", "popup-mcp hook claude-code"), ("PermissionRequest", "audit; popup-mcp hook claude-code")],
)
def test_a_plain_install_adds_nothing_to_hooks_that_the_person_chose(home, event, command):
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}]}
    write("claude-code", json.dumps({"hooks": hooks}))
    main(["install"])
    assert (hooks_of("claude-code"), (home / ".claude/skills").exists()) == (hooks, False)


def test_uninstalling_leaves_no_lock_and_no_empty_folder(home):
    (home / "popup").mkdir()
    for folder in (".claude", ".codex", ".gemini", ".copilot", ".config/opencode"):
        (home / folder).mkdir(parents=True)
    before = set(home.rglob("*"))
    main(["install", "--prompts"])
    main(["status"])
    assert (main(["uninstall"]), quit_gui(), set(home.rglob("*"))) == (0, 0, before)


def test_every_line_of_an_install_and_an_uninstall_is_translated(capsys):
    for command in (["install", *WITH_HOOKS], ["install", "--prompts"], ["uninstall"]):
        main(["--ui-lang", "zh", *command])
    lines = list(filter(None, capsys.readouterr().out.splitlines()))
    assert len(lines) > 30
    assert [line for line in lines if not re.search("[一-鿿]", line)] == []


@pytest.mark.parametrize("name", ["zh_CN.UTF-8", "Chinese (Simplified)_China.936"])
def test_on_macos_and_windows_install_speaks_the_language_of_the_terminal(monkeypatch, capsys, name):
    monkeypatch.setattr("popup_protocol.system.desktop.USES_DISPLAY_VARIABLES", False)
    monkeypatch.setattr("locale.setlocale", lambda category: name)
    main(["install", "zed"])
    assert "已安装" in capsys.readouterr().out


def test_a_released_hook_for_codexs_questions_follows_every_tool():
    hook = {"type": "command", "command": "popup-mcp hook codex"}
    write("codex", json.dumps({"hooks": {"PreToolUse": [{"matcher": "request_user_input", "hooks": [hook]}]}}))
    main(["install", "--prompts"])
    assert [list(group) for group in hooks_of("codex")["PreToolUse"]] == [["hooks"]]


@needs_sh
def test_only_events_that_the_installed_claude_code_knows_are_written(home, capsys):
    def install(version):
        (home / "claude").write_text(f"#!/bin/sh\necho 'mise 2026.1.3'\necho '{version} (Claude Code)'\n")
        (home / "claude").chmod(0o755)
        return main(["install", "--prompts", "claude-code"])

    assert install("2.0.42") == 1
    assert "upgrade it" in capsys.readouterr().err
    assert not path_of("claude-code").exists()
    install("2.1.100")
    assert "Elicitation" in hooks_of("claude-code")
    install("2.0.45")
    assert set(hooks_of("claude-code")) == {
        "PermissionRequest",
        "SessionStart",
        "PreToolUse",
        "PostToolUse",
        "SubagentStop",
        "Stop",
        "UserPromptSubmit",
        "SessionEnd",
    }


@needs_sh
def test_a_hook_whose_program_is_gone_is_silent_and_doctor_says_so(home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(entry, "own_path", lambda: str(home / "it's gone/popup-mcp"))
        main(["install", "--prompts", "claude-code"])
    command = hooks_of("claude-code")["PermissionRequest"][0]["hooks"][0]["command"]
    done = subprocess.run(["/bin/sh", "-c", command], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "missing" in verdict("Claude Code").text
    main(["install", "--prompts", "claude-code"])
    assert (verdict("Claude Code").fix, len(hooks_of("claude-code")["Stop"])) == ("", 1)


@pytest.mark.parametrize("text", ["{", '{"hooks": []}', '{"hooks": {"Stop": {}}}'])
def test_settings_that_cannot_be_understood_are_left_alone(text, capsys):
    path = write("claude-code", text)
    assert main(["install", "--prompts", "claude-code"]) == 1
    assert (path.read_text(), str(path) in capsys.readouterr().err) == (text, True)


@pytest.mark.skipif(IS_WINE, reason="doctor runs the hook in PowerShell, which Wine lacks")
def test_doctor_knows_of_codexs_trust_step():
    main(["install", "--prompts", "codex"])
    assert "not trusted" in verdict("Codex").text
    path, names = path_of("codex"), [re.sub("(?<=.)(?=[A-Z])", "_", event).lower() for event in hooks_of("codex")]
    trust = "".join(f"[hooks.state.'{path}:{name}:0:0']\ntrusted_hash = 'sha256:0'\n" for name in names)
    path.with_name("config.toml").write_text(trust)
    assert verdict("Codex").fix == ""


def with_hook(command, event="PermissionRequest", **fields):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command, **fields}]}]}})


def first_hook(host, event="PermissionRequest"):
    (group,) = hooks_of(host)[event]
    (hook,) = group["hooks"]
    return hook


@pytest.mark.parametrize(
    "command",
    [
        "~/bin/audit.sh; popup-mcp hook claude-code",
        "tee -a ~/log | popup-mcp --ui-lang zh hook claude-code",
        "popup-mcp hook claude-code && say done",
        "popup-mcp hook claude-code # mine",
        "LANG=zh_CN popup-mcp hook claude-code",
        "~/bin/logged /usr/bin/popup-mcp hook claude-code",
        'popup-mcp hook claude-code --header-text "$(hostname)"',
    ],
)
def test_a_command_of_the_persons_that_runs_the_hook_is_neither_changed_nor_doubled(command, capsys):
    path = write("claude-code", with_hook(command))
    main(["install", "--prompts", "claude-code"])
    assert first_hook("claude-code") == {"type": "command", "command": command}
    path.write_text(path.read_text() + "\n")
    assert main(["uninstall"]) == 0
    assert (json.loads(path.read_text()), "your own" in capsys.readouterr().err) == (
        json.loads(with_hook(command)),
        True,
    )


@pytest.mark.parametrize(
    "command",
    [
        'popup-mcp --ui-lang zh hook codex --header-text "Ann\'s; box"',
        "POPUP_MCP_HOME='/a b' '/old place/popup-mcp' hook codex --ui-lang zh --header-text 'Ann'\"'\"'s; box' "
        "2>/dev/null; exit 0",
        "$env:POPUP_MCP_HOME='C:\\a'; try { & 'C:\\old\\popup-mcp.exe' hook codex --ui-lang zh --header-text "
        "'Ann''s; box' 2>$null } catch {}; exit 0",
    ],
)
def test_a_hook_gets_the_new_path_and_keeps_its_flags(command):
    write("codex", with_hook(command))
    main(["install", "--prompts", "codex"])
    flags = ["--ui-lang", "zh", "--header-text", "Ann's; box"]
    assert first_hook("codex")["command"] == hook_commands.for_this_system("codex", flags)
    assert hook_commands.flags_in(first_hook("codex")["command"], "codex") == flags


@pytest.mark.parametrize(
    ("host", "before", "after"),
    [
        ("copilot", "hook copilot 2>/", "hook copilot --ui-lang zh 2>/"),
        ("opencode", '"opencode"]', '"opencode", "--ui-lang=zh"]'),
    ],
)
def test_a_hook_in_a_file_of_our_own_keeps_its_flags_too(host, before, after):
    main(["install", "--prompts", host])
    edited = path_of(host).read_text("utf-8").replace(before, after)
    write(host, edited)
    main(["install", "--prompts", host])
    assert (after in edited, path_of(host).read_text("utf-8")) == (True, edited)


def test_other_uses_of_popup_mcp_are_not_taken_for_the_hook():
    others = "popup-mcp notify 'hook codex'", "popup-mcp ask hook codex", "popup-mcp hook gemini", "", "x hook codex"
    assert [command for command in others if hook_commands.runs_hook(command, "codex")] == []


@pytest.mark.parametrize(
    ("version", "has_git_bash", "form"),
    [
        ("2.1.358", False, "args"),
        ("2.1.358", True, "args"),
        (None, False, "args"),
        (None, True, "sh"),
        ("2.1.130", True, "sh"),
        ("2.1.130", False, "powershell"),
    ],
)
def test_on_windows_claude_code_gets_a_hook_that_it_can_start(home, monkeypatch, version, has_git_bash, form):
    monkeypatch.setattr(places, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(claude, "installed_version", lambda: version)
    monkeypatch.setattr(entry, "own_variables", dict)
    if has_git_bash:
        monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", sys.executable)
    write("claude-code", with_hook("'C:/Users/张三/popup-mcp.exe' hook claude-code 2>/dev/null; exit 0", "Stop"))
    main(["install", "--prompts", "claude-code"])
    expected = {
        "args": {"command": entry.own_path(), "args": ["hook", "claude-code"]},
        "sh": {"command": hook_commands.for_sh("claude-code")},
        "powershell": {"command": hook_commands.for_powershell("claude-code")},
    }
    assert first_hook("claude-code", "Stop") == {"type": "command", "async": True, **expected[form]}
    main(["uninstall"])
    assert "popup-mcp" not in path_of("claude-code").read_text("utf-8")


def test_on_windows_a_moved_home_reaches_claude_codes_hook_through_powershell(monkeypatch):
    monkeypatch.setattr(places, "sys", SimpleNamespace(platform="win32"))
    for _ in range(2):
        main(["install", "--prompts", "claude-code"])
    hook = first_hook("claude-code")
    assert (hook["command"], hook["args"][-1]) == ("powershell.exe", hook_commands.for_powershell("claude-code"))
    main(["uninstall"])
    assert not path_of("claude-code").exists()


@pytest.mark.parametrize(
    ("host", "title", "text", "named"),
    [
        ("claude-code", "Claude Code", '{\n"a": ",}",\n"b": [1,]}', "a trailing comma in line 3"),
        ("claude-code", "Claude Code", '{"a": "//"}\n// mine', "a comment in line 2"),
        ("claude-code", "Claude Code", '{"hooks": {"PreToolUse": [{"command": "x"}]}}', "PreToolUse hook is outside"),
        ("claude-code", "Claude Code", '{"disableAllHooks": true}', "switched off"),
        ("codex", "Codex", '{"a": [1,]}', "a trailing comma in line 1"),
        ("gemini", "Gemini CLI", '// mine\n{"a": 1,\n}', "a trailing comma"),
    ],
)
def test_install_and_doctor_name_a_file_that_the_host_would_skip(host, title, text, named, capsys):
    path = write(host, text)
    main(["install", "--prompts", host])
    (warning,) = capsys.readouterr().err.splitlines()
    assert (named in warning, str(path) in warning) == (True, True)
    assert (named in verdict(title).text, verdict(title).path) == (True, path)


@needs_sh
@pytest.mark.parametrize(
    ("line", "failure"),
    [
        ("{} hook gemini", ""),
        ("{} hook gemini --ui-lang xx", "did not reach"),
        ("read -r event; {} hook gemini", "empty or damaged"),
        ("echo Welcome; {} hook gemini", "printed “Welcome”"),
        ("{} hook gemini; exit 2", "status 2"),
    ],
)
def test_a_trial_sees_whether_the_event_arrives_and_the_reply_would_count(line, failure):
    found = running.trial(["/bin/sh", "-c", line.format(entry.own_path())])
    assert (failure in found, bool(found)) == (True, bool(failure))


@needs_sh
def test_doctor_runs_the_hooks_of_every_host(home, monkeypatch):
    (program := home / "popup-mcp").write_text("#!/bin/sh\n")
    program.chmod(0o755)
    monkeypatch.setattr(entry, "own_path", lambda: str(program))
    main(["install", "--prompts", *WITH_HOOKS])
    texts = [found.text for subject, found in verdicts() if "prompts" in subject]
    assert ["did not reach popup-mcp" in text for text in texts] == [True] * len(WITH_HOOKS)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can write a file that has no name yet")
@pytest.mark.parametrize(("call", "ending"), [("fsync", "SIGKILL"), ("replace", "SIGTERM"), ("replace", "SIGKILL")])
def test_a_killed_install_leaves_no_temporary_file(call, ending):
    path = write("gemini", "{}")
    code = (
        "import os, pathlib, signal, sys; from popup_broker.install.writing import write_keeping_identity\n"
        f"real = os.{call}; os.{call} = lambda *given: (os.kill(os.getpid(), signal.{ending}), real(*given))\n"
        "write_keeping_identity(pathlib.Path(sys.argv[1]), b'{ }')"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -getattr(signal, ending)
    if (call, ending) == ("replace", "SIGKILL"):
        # Nothing can clean up after a kill at the one moment when the copy has a name, so the next run does.
        main(["uninstall", "gemini"])
    assert (list(path.parent.iterdir()), json.loads(path.read_text())) == ([path], {})
