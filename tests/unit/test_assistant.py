"""What the assistant may read, what it sends, and what it stores."""

import json
import os
import shutil
import subprocess

import keyring
import pytest
from keyring.backend import KeyringBackend

from popup_broker.assistant import context, keys
from popup_broker.assistant.builtin import tools
from popup_broker.assistant.builtin.project import Project
from popup_broker.assistant.trouble import Denied, Trouble
from popup_protocol.storage import history, paths, service_keys, settings
from popup_protocol.storage.conversation import Problem, Question, Reply, Session, ToolCall


def git(folder, *arguments):
    identity = ("-c", "user.name=T", "-c", "user.email=t@example.com")
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def scope_of(folder, machine=""):
    return tools.Scope(str(folder), machine, lambda done, total: None)


@pytest.mark.skipif(os.name == "nt", reason="making links needs a privilege")
@pytest.mark.parametrize("is_repository", [True, False])
def test_only_the_projects_own_unignored_files_can_be_read(home, is_repository):
    project = home / "shop"
    hidden = ["local.cfg", "build/out.txt", "src/deep.log", ".env", "vendor/lib/own.txt", "../outside.txt"]
    ignores = {".gitignore": "local.cfg\nbuild/\n", "src/.gitignore": "*.log", "vendor/lib/.gitignore": "own.txt"}
    write(project, dict.fromkeys(hidden, "word hidden") | ignores)
    write(project, {"src/订单.py": "\ufeffone\r\nWord two\r\n", "vendor/lib/a.py": "word", "logo.png": "word\0"})
    for name, target in {"out": home / "outside.txt", "up": home, "alias": project / "local.cfg"}.items():
        (project / name).symlink_to(target)
    git(project / "vendor/lib", "init")
    if is_repository:
        git(project, "init")
    scope = scope_of(project)
    for name in [*hidden, "out", "up/outside.txt", "alias", str(home / "outside.txt"), ".git/config", "*", "logo.png"]:
        with pytest.raises(Denied):
            tools.read_file(scope, name)
    assert tools.read_file(scope, "src/../src/订单.py").text == "1\tone\n2\tWord two"
    assert tools.read_file(scope, str(project / "vendor/lib/a.py")).text == "1\tword"
    found = tools.search_files(scope, "word")
    assert found.text.splitlines()[:2] == ["src/订单.py:2: Word two", "vendor/lib/a.py:1: word"]
    assert found.counts == {"matches": 2, "files": 2}
    write(home, {".config/tool/token": "word"})
    assert ".config" not in tools.list_files(scope_of(home)).text
    for elsewhere in (scope_of(home.anchor), scope_of(project, "build-box"), scope_of("")):
        with pytest.raises(Denied, match="no files"):
            tools.list_files(elsewhere)


@pytest.mark.skipif(os.name == "nt" and not shutil.which("git"), reason="there is no git under Wine")
def test_git_shows_only_the_project_and_runs_nothing_that_the_repository_names(home):
    repository, ran = home / "mono", home / "ran"
    names = ["shop/a.py", "shop/.env", "shop/was.cfg", "other/b.py"]
    write(repository, dict.fromkeys(names, "old\n"))
    for command in (["init"], ["add", "."], ["commit", "-m", "First"], ["rm", "--cached", "shop/was.cfg"]):
        git(repository, *command)
    write(repository, dict.fromkeys(names, "new\n") | {".gitattributes": "* filter=f diff=d", ".gitignore": "*.cfg"})
    for name in ("core.fsmonitor", "filter.f.clean", "diff.d.textconv", "diff.external"):
        git(repository, "config", name, f"touch {ran.as_posix()}; cat")
    scope = scope_of(repository / "shop")
    diff = tools.git_diff(scope)
    assert diff.counts == {"files": 2} and diff.text.endswith("-old\n+new\nRemoved, and not shown: was.cfg\n")
    status = tools.git_status(scope).text
    assert " M a.py" in status and "b.py" not in status and not ran.exists()


@pytest.mark.skipif(os.name == "nt" and not shutil.which("git"), reason="there is no git under Wine")
def test_no_tool_shows_a_credential_file_a_removed_file_or_a_part_of_a_key(home):
    project = home / "shop"
    key = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", "hidden" * 8, "-----END RSA PRIVATE KEY-----"])
    names = ["prod.env", "terraform.tfstate", "gone.cfg", "folder"]
    write(project, dict.fromkeys(names, "hidden\n") | {"fixture.py": key})
    for command in (["init"], ["add", "."], ["commit", "-m", "First"], ["rm", "gone.cfg", "folder"]):
        git(project, *command)
    write(project, dict.fromkeys(["prod.env", "folder/.env"], "hidden too\n"))
    git(project, "add", ".")
    scope = scope_of(project)
    assert tools.git_diff(scope).text == "Removed, and not shown: folder\nRemoved, and not shown: gone.cfg\n"
    assert tools.search_files(scope, "hidden").counts["matches"] == 0
    assert tools.read_file(scope, "fixture.py", 2, 2).text == "2\t(secret)"
    write(home, {".aws/config": "hidden", ".aws/notes.txt": "hidden"})
    assert tools.list_files(scope_of(home / ".aws")).counts == {"files": 0}


@pytest.mark.skipif(os.name == "nt" and not shutil.which("git"), reason="there is no git under Wine")
def test_only_a_repository_of_source_code_is_read_without_asking(home):
    def is_free(name):
        (home / name).mkdir(parents=True, exist_ok=True)
        return Project(str(home / name), "").is_in_project_repository()

    assert not is_free("notes")
    for name in ("shop", ".config", "."):
        is_free(name)
        git(home / name, "init")
    assert [is_free(name) for name in ("shop", "shop/src", "notes", ".config/tool", ".")] == [True] * 2 + [False] * 3


def test_old_history_entries_are_masked_and_show_no_credential_file():
    entries = [
        {"topic": "PGPASSWORD=hunter2 psql", "question": "x" * 580 + " ghp_" + "a1" * 18},
        {"topic": "Edit", "question": "/a/.env\n-DEBUG=0\n+DEBUG=1\n DB=hunter2"},
    ]
    common = {"version": 1, "time": 1, "kind": "host-permission", "project": "/a", "outcome": "answered"}
    write(paths.data_folder(), {"history.jsonl": "".join(json.dumps(common | entry) + "\n" for entry in entries)})
    found = tools.past_decisions(scope_of("/a"))
    assert found.counts == {"matches": 2} and "hunter2" not in found.text and "ghp_" not in found.text


def test_past_decisions_are_this_projects_and_hold_no_unsent_draft():
    for project, outcome, answer in (
        ("/a", "answered", "SQLite"),
        ("/b", "answered", "Redis"),
        ("/a", "timeout", "Un"),
    ):
        history.append(history.Record(time=1, kind="k", topic="T", project=project, outcome=outcome, answer=answer))
    text = tools.past_decisions(scope_of("/a")).text
    assert [word in text for word in ("SQLite", "Redis", "Un")] == [True, False, False]


def turn(name, result="r"):
    call = ToolCall(turn=name, step="1", call_id="c", function="f", tool="f", arguments="{", result=result)
    return [Question(id=name, turn=name, text=name), call, Reply(turn=name, step="2", text="ok", is_whole=True)]


def test_a_long_conversation_loses_its_oldest_questions_and_then_the_ends_of_its_results():
    messages = context.Prompt("", hide=str).messages
    earlier = [turn(f"q{number}") for number in range(100)]
    sent = messages("system", earlier, turn("now")[:2], 2000)
    asked = [message["content"] for message in sent if message["role"] == "user"]
    assert context.size_of(sent) <= 2000 and asked[-2:] == ["q99", "now"] and sent[1]["role"] == "user"
    assert sent[2]["tool_calls"][0]["function"]["arguments"] == "{}"
    for letter in "x字\0":
        sent = messages("system", [], turn("now", letter * 3000)[:2], 2000)
        assert 1500 < context.size_of(sent) <= 2000 and "left out" in sent[-1]["content"]
    with pytest.raises(Trouble, match="does not fit"):
        messages("system" * 1000, [], turn("now"), 2000)


def test_the_conversation_survives_damage_a_second_writer_and_a_retry():
    one, other = Session(), Session()
    first, second = turn("a"), turn("b")
    for item, session in zip([first[0], second[0], first[1], second[2]], [one, other] * 2, strict=True):
        session.append(item)
    with one.file.open("a") as file:
        file.write(json.dumps({"version": 2, "type": "question", "turn": "z", "text": "?"}) + '\n{"torn')
    for item in (Problem(turn="a", cause="key"), first[0], first[2]):
        one.append(item)
    assert one.refresh() and not one.refresh()
    assert one.transcript.turns() == [first, [second[0], second[2]]]


class MemoryKeychain(KeyringBackend):
    priority = 0
    kept = {}

    def set_password(self, service, username, password):
        self.kept[service, username] = password

    def get_password(self, service, username):
        return self.kept.get((service, username))

    def delete_password(self, service, username):
        del self.kept[service, username]


ONE, OTHER = "https://one.example", "https://other.example"


@pytest.fixture
def keychain(monkeypatch):
    monkeypatch.setattr("keyring.core.load_keyring", lambda name: MemoryKeychain())
    monkeypatch.setattr(keyring, "get_keyring", MemoryKeychain)
    monkeypatch.setattr(MemoryKeychain, "kept", {})
    return MemoryKeychain.kept


def key_for(service):
    return keys.read(keys.record(service))


def test_the_key_goes_to_the_keychain_if_one_works_and_else_to_a_file(keychain, monkeypatch):
    assert keys.store(ONE, "sk-one") == "keychain" and key_for(ONE) == "sk-one"
    assert "sk-one" not in paths.assistant_key_file().read_text()
    monkeypatch.setattr(MemoryKeychain, "set_password", lambda *_: None)
    assert keys.store(ONE, "sk-two") == "file" and key_for(ONE) == "sk-two" and not keychain
    with pytest.raises(Trouble, match="one word"):
        keys.store(ONE, "sk-three\nsecond line")
    assert keys.store(ONE, "") == "none"


def test_each_service_has_its_own_key_and_one_stored_early_goes_to_the_first(keychain):
    keys.store(service_keys.NO_SERVICE, "early")
    assert (key_for(ONE), key_for(OTHER)) == ("early", "")
    keys.store(OTHER, "second")
    assert (key_for(ONE), key_for(OTHER)) == ("early", "second")
    keys.forget_all()
    assert not keychain and not paths.assistant_key_file().exists()


def test_a_service_is_a_scheme_a_host_and_a_port():
    same = ("https://one.example/v1", "HTTPS://me:pw@One.Example:443/openai/")
    others = ("http://one.example/v1", "https://one.example:8443", "https://one.example@other.example")
    assert {settings.service_of(address) for address in same} == {ONE}
    assert ONE not in map(settings.service_of, others)
    with pytest.raises(ValueError, match="an address"):
        settings.web_address("https://one.example:port/v1")


@pytest.mark.parametrize("in_keychain", [True, False])
def test_a_key_of_version_1_stays_with_the_service_that_was_set(keychain, in_keychain):
    old = {"version": 1, "keychain": "", "key": "old", "stamp": "2026-01-01T00:00:00+00:00"}
    if in_keychain:
        keychain["popup-mcp", f"assistant ({paths.moved_home()})"] = "old"
        old |= {"keychain": "some.Backend", "key": ""}
    write(paths.data_folder(), {"assistant-key.json": json.dumps(old)})
    write(paths.settings_file().parent, {"settings.toml": f'[assistant]\nbase_url = "{ONE}/v1"\n'})
    # Any program's first look at the settings is enough. The assistant need not run before the address changes.
    settings.load()
    assert (key_for(OTHER), key_for(ONE)) == ("", "old")
    keys.store(ONE, "")
    assert not keychain


def test_saving_the_model_keeps_the_servers_and_their_comments():
    settings.save({"theme": "light"})
    with paths.settings_file().open("a") as file:
        file.write('\n[assistant.servers.db]\ncommand = "db"  # mine\n')
    changed = settings.load().settings.assistant.model_copy(update={"model": "m", "base_url": "http://localhost:1/v1"})
    settings.save({"assistant": changed})
    settings.save({"sound": True})
    loaded = settings.load()
    assert (loaded.problem, loaded.settings.assistant, loaded.settings.sound) == (None, changed, True)
    assert "# mine" in paths.settings_file().read_text()
