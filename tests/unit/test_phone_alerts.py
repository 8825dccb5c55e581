"""When the phone is alerted, what becomes of a failure, and keeping the machine awake."""

import json
import math
import os
import stat
import sys

import psutil
import pytest

from popup_gui.hub.phone.call import Body, Call
from popup_gui.hub.phone.phone import Phone
from popup_protocol.reach import alerts
from popup_protocol.reach.alerts import Service
from popup_protocol.storage.phone import Serving
from tests.harness.alert_services import PretendRelay, Subscriber
from tests.harness.links import MemoryLink
from tests.harness.memory import CONFIRMATION, Broker
from tests.harness.waiting import until


class Desk:
    """A hub whose one phone has allowed alerts. Time passes from one of its own deadlines to the next."""

    def __init__(self, gui, monkeypatch):
        self.gui, self.relay, self.idle, self.failures = gui, PretendRelay(monkeypatch), 0, []
        self.phone = Phone(gui.hub, lambda action: action(), idle_seconds=lambda: self.idle)
        self.phone.alerts.on_failure = self.failures.append
        self.phone.turn_on(Serving(front="url", url=self.relay.ORIGIN))
        self.wait(0)
        self.relay.reports()
        self.phone.devices.add("Pixel", "key")
        assert self.call("push", subscription=Subscriber().json) == [(200, {})]

    def call(self, name, **body):
        replies = []
        self.phone.calls.take(Call(name, "key", Body(**body), lambda *reply: replies.append(reply)))
        return replies

    def ask(self):
        broker = Broker(self.gui)
        request = broker.call(CONFIRMATION)
        broker.talk()
        return lambda: (broker.cancel(request), broker.talk())

    def wait(self, seconds):
        """The titles of the alerts that are sent in that time."""
        clock, before = self.gui.clock, len(self.relay.alerts)
        end = clock.now + seconds
        while True:
            pause = self.phone.tick(clock.steady()) - clock.steady()
            if clock.now + pause > end:
                clock.now = end
                return [alert["title"] for alert in self.relay.alerts[before:]]
            clock.now += max(pause, 0.001)


@pytest.fixture
def desk(gui, monkeypatch):
    return Desk(gui, monkeypatch)


def test_an_idle_desk_gives_one_alert_with_a_count_and_a_link_and_no_agent_s_text(desk):
    desk.idle = 60
    withdrawals = [desk.ask()]
    assert desk.wait(1) == []
    withdrawals.append(desk.ask())
    assert desk.wait(3) == ["Waiting: 2"]
    (alert,) = desk.relay.alerts
    assert alert["link"] == "https://desk.example.org/"
    assert not [text for text in (*CONFIRMATION.values(), "shop") if text in json.dumps(alert)]
    assert desk.wait(7200) == []
    for withdraw in withdrawals:
        withdraw()
    assert desk.phone.tick(desk.gui.clock.steady()) == math.inf


@pytest.mark.parametrize("idle", [0, None], ids=["at the desk", "wayland"])
def test_otherwise_the_alert_comes_once_the_request_has_waited(desk, idle):
    desk.idle = idle
    withdraw = desk.ask()
    assert desk.wait(170) == []
    withdraw()
    desk.ask()
    assert (desk.wait(175), desk.wait(10)) == ([], ["Waiting: 1"])


def test_leaving_the_desk_alerts_in_the_phone_s_language_and_an_open_page_holds_that_back(desk):
    desk.ask()
    desk.call("list", language="zh", version=desk.call("list", language="zh")[0][1]["version"])
    desk.idle = 61
    assert (desk.wait(20), desk.wait(10)) == ([], ["等待中：1"])


def test_do_not_disturb_holds_alerts_back_but_not_a_test(desk):
    desk.idle = math.inf
    desk.gui.hub.do_not_disturb.turn_on()
    desk.ask()
    assert desk.wait(600) == []
    replies = desk.call("test-alert")
    desk.relay.delivers("refused", "HTTP 403 BadJwtToken")
    assert replies == [(200, {"ok": False, "words": "The service refused the alert: HTTP 403 BadJwtToken"})]
    desk.gui.hub.do_not_disturb.turn_off()
    assert desk.wait(3) == ["Waiting: 1"]


def test_an_ended_turn_alerts_and_a_working_agent_does_not(desk):
    desk.idle, link = math.inf, MemoryLink(desk.gui)
    link.session().begin_turn("Go")
    link.talk()
    assert desk.wait(600) == []
    link.session().end_turn("finished", "Done")
    link.talk()
    assert desk.wait(600) == ["1 unread"]


def test_an_agent_that_asks_all_night_causes_no_storm(desk):
    desk.idle, titles = math.inf, []
    for _ in range(120):
        withdraw = desk.ask()
        titles += desk.wait(30)
        withdraw()
    assert 5 <= len(titles) <= 9


def test_an_alert_that_does_not_get_through_is_tried_again_and_reported_once(desk):
    desk.idle = math.inf
    desk.ask()
    for _ in range(4):
        assert desk.wait(601) == ["Waiting: 1"]
        desk.relay.delivers("unreached", "timed out")
    assert desk.wait(7200) == []
    assert [each.reply for each in desk.failures] == [each.reply for each in alerts.load_record().deliveries]
    assert len(desk.failures) == 1


def test_an_alert_that_was_on_its_way_when_the_relay_ended_is_sent_again(desk):
    desk.idle = math.inf
    desk.ask()
    for _ in range(2):
        assert desk.wait(60) == ["Waiting: 1"]
        desk.relay.stop()
        desk.wait(20)
        desk.relay.reports()
    desk.wait(1)
    desk.relay.delivers("accepted")
    desk.relay.stop()
    desk.wait(20)
    desk.relay.reports()
    assert desk.wait(60) == []


def test_an_ended_subscription_and_a_removed_phone_get_no_more_alerts(desk):
    desk.phone.alerts.test()
    desk.relay.delivers("gone")
    assert (desk.phone.alerts.targets, desk.phone.alerts.deliveries["Pixel"].outcome) == ({}, "gone")
    assert desk.call("push", subscription=Subscriber("https://localhost/push").json)[0][0] == 400
    desk.call("push", subscription=Subscriber().json)
    assert (list(desk.phone.alerts.targets), desk.phone.alerts.deliveries) == (["Pixel"], {})
    desk.phone.devices.remove("Pixel")
    desk.idle = math.inf
    desk.ask()
    assert desk.wait(600) == []


def test_the_service_is_stored_privately_and_a_damaged_record_is_left_alone(desk, gui, monkeypatch):
    desk.phone.alerts.set_service(Service(kind="ntfy", address="https://ntfy.example.org/mine"))
    assert os.name == "nt" or stat.S_IMODE(alerts.record_file().stat().st_mode) == 0o600
    assert list(Desk(gui, monkeypatch).phone.alerts.targets) == ["Pixel", "ntfy · ntfy.example.org"]
    alerts.record_file().write_text("{")
    again = Desk(gui, monkeypatch)
    again.phone.alerts.test()
    again.relay.delivers("accepted")
    assert (again.phone.alerts.problem, alerts.record_file().read_text()) == (str(alerts.record_file()), "{")


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in is for Linux's programs")
@pytest.mark.parametrize(
    ("session", "program"), [("sway", "systemd-inhibit"), ("ubuntu:GNOME", "gnome-session-inhibit")]
)
def test_the_machine_stays_awake_while_an_agent_works_and_for_a_reply(desk, tmp_path, monkeypatch, session, program):
    (stand_in := tmp_path / program).write_text(f"#!/bin/sh\necho $$ > {tmp_path}/pid\nexec /bin/sleep 100\n")
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", session)
    link, pid_file = MemoryLink(desk.gui), tmp_path / "pid"
    link.session().begin_turn("Go")
    link.talk()
    desk.wait(1)
    assert not desk.phone.alerts.awake.is_wanted
    desk.gui.hub.settings.change(keep_awake=True)
    desk.wait(1)
    pid = int(until(lambda: pid_file.exists() and pid_file.read_text(), "the inhibitor"))
    link.session().end_turn("finished", "Done")
    link.talk()
    desk.wait(1790)
    assert desk.phone.alerts.awake.is_wanted and psutil.pid_exists(pid)
    desk.wait(20)
    until(lambda: not psutil.pid_exists(pid), "the inhibitor to end")

    stand_in.write_text("#!/bin/sh\necho Failed to inhibit: Access denied >&2\n")
    desk.ask()
    desk.wait(1)
    assert until(lambda: desk.phone.alerts.awake.problem, "the problem") == "Failed to inhibit: Access denied"
