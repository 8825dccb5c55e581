"""What a broker finds out about its asker."""

import os
from argparse import Namespace

import pytest

from popup_broker.bus.whereabouts import branch_of
from popup_broker.server.options import Options


@pytest.mark.parametrize(
    ("head", "branch"),
    [
        (b"ref: refs/heads/fix/refunds\r\n", "fix/refunds"),
        ("ref: refs/heads/登录\n".encode(), "登录"),
        (b"da05548c0ffee0123456789012345678901234567\n", "da05548"),
        (b"ref: refs/heads/.invalid\n", ""),
        (b"", ""),
    ],
)
def test_the_branch_is_found_from_a_subfolder_and_from_a_linked_worktree(tmp_path, head, branch):
    (tmp_path / "repo/.git").mkdir(parents=True)
    (tmp_path / "repo/.git/HEAD").write_bytes(head)
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/.git").write_text("gitdir: ../repo/.git\n")
    assert branch_of(str(tmp_path / "repo/src/deep")) == branch_of(str(tmp_path / "linked")) == branch


def test_the_terminal_is_described_only_if_the_parents_can_be_trusted(monkeypatch):
    monkeypatch.setenv("TMUX", "/tmp/a,b/default,41,0")
    monkeypatch.setenv("TMUX_PANE", "%7")
    monkeypatch.setenv("WINDOWID", "not a number")
    options = Options(Namespace(ui_lang=None, ui_timeout_seconds=None, header_text=None, max_wait_seconds=None))
    asker = options.asker("Codex")
    terminal = asker.terminal
    assert asker.host == "Codex"
    assert (terminal.tmux, terminal.pane, terminal.window) == ("/tmp/a,b/default", "%7", None)
    assert terminal.pids[:1] == tuple({os.getppid()} - {0, 1})
    assert options.asker("Codex", knows_terminal=False).terminal is None
