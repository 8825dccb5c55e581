import json
import shutil
import tomllib
from pathlib import Path

import pytest
from PySide6.QtCore import QRect

from popup_broker.web import push
from popup_gui.hub.phone.sent import Ledger
from popup_gui.hub.project_colors import ProjectColors
from popup_gui.hub.reviews.store import ReviewStore
from popup_gui.windows.geometry import Placement, WindowState
from popup_protocol.discovery import access, pairings
from popup_protocol.reach import alerts
from popup_protocol.storage import conversation, paths, phone, service_keys, settings
from popup_protocol.storage.history_search import Query, search
from popup_protocol.wire.codec import BadMessage, decode
from tests.harness.memory import Clock, Gui

RELEASED = Path(__file__).parent / "released"
LAPTOP = QRect(0, 0, 1366, 768)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def test_files_as_release_0_1_wrote_them_open_whole(home):
    shutil.copytree(RELEASED / "0.1", home / "popup")
    assert settings.load() == (settings.Settings(theme="light", quick_replies=("好的", "Ship it")), None)
    assert WindowState(paths.window_state_file()).placement("main", "confirm-action") == Placement(
        x=40, y=60, width=500, height=400
    )
    assert [(found.record.topic, found.record.answer) for found in next(search(Query()))] == [
        ("Storage", "Database? → SQLite")
    ]
    assert (list(pairings.paired_machines()), access.identity().port) == (["build-box"], 24680)
    drafts = [entry.draft.summary() for entry in Gui(paths.drafts_file(), Clock()).inbox.entries]
    assert drafts == ["Database? → Redis\nDatabase? → for now\nextra", "Deploy? → confirmed\nslowly"]


def test_files_as_release_0_3_wrote_them_open_whole(home):
    shutil.copytree(RELEASED / "0.3", home / "popup")
    loaded, data = settings.load(), paths.data_folder()
    assert (loaded.problem, loaded.settings.theme, loaded.settings.do_not_disturb_until.year) == (None, "light", 2026)
    assert ("Storage", "Pixel") in [(found.record.topic, found.record.device) for found in next(search(Query()))]

    clock = Clock()
    clock.now = 1_798_699_200  # A minute after the samples were written.
    gui = Gui(paths.drafts_file(), clock)
    assert [entry.draft.summary() for entry in gui.inbox.entries] == ["Database? → half typed"]
    (session,) = gui.hub.sessions
    assert (session.report.last_turn.message, session.draft.text) == ("It retries now.", "Now the refunds")
    reviews = ReviewStore(gui.hub.settings, clock, lambda job: job())
    ((reviewed, text),) = reviews.of(("b0420be9839b5ad5f2edc0558c098d9f",))
    assert (reviewed.comments[0][1], "+TIMEOUT = 30" in text()) == ("Too long.", True)

    assert service_keys.load("")["http://127.0.0.1:8080"].key == "sample-key"
    assert conversation.load_draft() == "Why twice?"

    (device,) = phone.load_devices()
    assert (device.name, device.is_accepted(phone.load_serving(), has_window=True)) == ("Pixel", True)
    assert Ledger(gui.hub, data / "phone-sent.json").fate(device.key, "f96cd72e1d130472", str)["fate"] == "delivered"
    assert alerts.load_record().service.address == "https://ntfy.example/sample"
    # A key that could not be read would be replaced.
    push.public_key()
    assert (data / "push-key.json").read_bytes() == (RELEASED / "0.3/data/push-key.json").read_bytes()


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("0.3/**/*.*")), ids=lambda path: path.relative_to(RELEASED).as_posix()
)
def test_a_stored_file_carries_its_version(path):
    lines = [line for line in path.read_text("utf-8").splitlines() if line.strip()]
    if path.suffix == ".toml":
        records = [tomllib.loads("\n".join(lines))]
    else:
        records = [json.loads(line) for line in (lines if path.suffix == ".jsonl" else lines[:1])]
    assert {type(record["version"]) for record in records} == {int}


@pytest.mark.parametrize("data", [b"", b"\xc1", b"\x91" * 5000, b"\x81\xa4type\x90", b"\x81\xa4type\xa4sync"])
def test_garbage_is_no_message(data):
    with pytest.raises(BadMessage):
        decode(data)


def test_saving_a_setting_keeps_comments_the_mark_and_line_ends():
    write(paths.settings_file(), '\ufeff# mine\r\ntheme = "Light"  # easy\r\nsound = false\r\n'.encode())
    settings.save({"sound": True})
    assert (
        paths.settings_file().read_bytes().decode()
        == '\ufeff# mine\r\ntheme = "Light"  # easy\r\nsound = true\r\nversion = 1\r\n'
    )
    assert settings.load() == (settings.Settings(theme="light", sound=True), None)


@pytest.mark.parametrize(
    ("data", "named", "sound"),
    [
        (b"sound = true\ntheme = \n", "line 2", False),
        (b'sound = true\ntheme = "pink"\n', "theme: should be 'dark', 'light' or 'system'", True),
        (b"sound = true\nthem = 1\n", "them: is not a known name", True),
        ("sound = true".encode("utf-16"), "not UTF-8", False),
        pytest.param(b"quick_replies = " + b"[" * 5000, "nested too deeply", False, id="deep arrays"),
        pytest.param(b"sound = true\n[" + b"a." * 990 + b"a]", "a: is not a known name", True, id="deep tables"),
        pytest.param(b"text_size = " + b"9" * 5000, "digits", False, id="long number"),
    ],
)
def test_a_broken_settings_file_is_named_and_what_is_sound_in_it_still_counts(data, named, sound):
    write(paths.settings_file(), data)
    loaded = settings.load()
    assert named in loaded.problem
    assert loaded.settings.sound == sound


def test_projects_get_different_colours_that_outlast_a_restart(tmp_path):
    file, projects = (
        tmp_path / "colors.json",
        [(f"/work/{number}", machine) for number in range(3) for machine in ("", "box")],
    )
    file.write_text("{")
    guis = ProjectColors(file), ProjectColors(file)
    dealt = {project: guis[number % 2].deal(*project) for number, project in enumerate(projects)}
    restarted = ProjectColors(file)
    assert len(set(dealt.values())) == 6
    assert {project: restarted.deal(*project) for project in reversed(projects)} == dealt


def test_a_place_on_an_unplugged_monitor_is_pulled_back():
    placement = Placement(x=2400, y=900, width=1600, height=500)
    assert placement.rect(1600, 500, placement.screen([LAPTOP])) == QRect(0, 268, 1366, 500)
    assert placement.screen([LAPTOP, second := QRect(1366, 0, 2560, 1440)]) == second


@pytest.mark.parametrize("data", [b"", b"{", b'{"version":2,"windows":{"main":{"layouts":{"a":{"x":1e99}}}}}'])
def test_a_damaged_window_state_gives_default_places_and_is_written_anew(data):
    write(paths.window_state_file(), data)
    state = WindowState(paths.window_state_file())
    assert state.placement("main", "a") == Placement()
    state.remember("main", "a", x=1, y=2)
    saved = json.loads(paths.window_state_file().read_text())
    assert saved == {"version": 2, "windows": {"main": {"layouts": {"a": {"x": 1, "y": 2}}}}}


def test_a_token_survives_being_wrapped_by_a_terminal_but_not_being_cut():
    address = pairings.pair("box")
    token = pairings.to_token(address)
    assert pairings.from_token(f" {token[:50]}\r\n{token[50:]}\n", "it") == address
    with pytest.raises(pairings.BadToken, match="popup-mcp pair"):
        pairings.from_token(token[:-9], "it")
    assert address.client.secret not in access.run_file("pairings.json").read_text()
