import asyncio
import hashlib
import os
import socket
import ssl
import subprocess
import sys
from contextlib import asynccontextmanager
from ipaddress import IPv4Address, IPv4Interface
from types import SimpleNamespace

import psutil
import pytest

from popup_broker.web import front, tailscale, wifi
from popup_broker.web.front import Front
from popup_protocol.language import translator
from popup_protocol.reach import network
from popup_protocol.storage import phone, settings
from tests.harness.tailscale import NAME, Tailscale
from tests.harness.waiting import until

posix = pytest.mark.skipif(os.name != "posix", reason="the stand-in is a shell script")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(front, "_RETRY_SECONDS", (0.01,))
    monkeypatch.setattr(psutil, "net_connections", lambda kind: [])
    return Tailscale(tmp_path / "bin")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@asynccontextmanager
async def running(kind):
    """Gives the front, its port, and a function that waits for its next report."""
    reports = asyncio.Queue()
    made = Front(kind, "", 0, reports.put_nowait)
    with made.listen() as listener:
        task = asyncio.create_task(made.keep_up())
        yield made, listener.getsockname()[1], lambda: asyncio.wait_for(reports.get(), 20)
        task.cancel()
        await asyncio.wait([task])


@posix
@pytest.mark.parametrize(
    ("state", "kind", "cause", "advice"),
    [
        ("no daemon", "tailscale", "tailscale-off", "doesn't appear to be running"),
        ("NeedsLogin", "tailscale", "logged-out", "Log in"),
        ("NeedsMachineAuth", "tailscale", "unapproved", "admin/machines"),
        ("no https", "tailscale", "https-off", "admin/dns"),
        ("no operator", "tailscale", "needs-operator", "--operator=$USER"),
        ("all in use", "tailscale", "route-taken", "443"),
        ("no funnel", "funnel", "funnel-off", "/f/funnel?node=n1"),
    ],
)
def test_each_failure_of_tailscale_is_named_and_clears_once_it_is_mended(stand_in, state, kind, cause, advice):
    async def run():
        async with running(kind) as (made, port, report):
            failure = await report()
            assert (failure.cause, made.origin) == (cause, "")
            assert advice in failure.words(translator("en"))
            stand_in.becomes("ready")
            assert ((await report()).cause, made.origin) == (None, f"https://{NAME}")
            return port

    stand_in.becomes(state)
    port = asyncio.run(run())
    ((pid, *arguments),) = stand_in.routes
    assert arguments == ["funnel" if kind == "funnel" else "serve", "--https=443", f"http://127.0.0.1:{port}"]
    until(lambda: is_gone(pid), "the route to end")


@posix
def test_another_https_port_is_part_of_the_address_and_logging_out_ends_the_route(stand_in, monkeypatch):
    async def run():
        async with running("tailscale") as (_, _, report):
            assert (await report()).origin == f"https://{NAME}:8443"
            stand_in.becomes("NeedsLogin")
            assert (await report()).cause == "logged-out"
            until(lambda: is_gone(stand_in.routes[0][0]), "the route to end")

    monkeypatch.setattr(tailscale, "_RECHECK_SECONDS", 0.05)
    settings.save({"tailscale_port": 8443})
    stand_in.becomes("443 in use")
    asyncio.run(run())


async def first_report():
    async with running("tailscale") as (_, _, report):
        return await report()


@posix
def test_a_taken_https_port_is_passed_over_and_the_new_address_outlasts_its_cause(stand_in, monkeypatch):
    server = SimpleNamespace(status=psutil.CONN_LISTEN, laddr=SimpleNamespace(ip="0.0.0.0", port=8443))
    monkeypatch.setattr(psutil, "net_connections", lambda kind: [server])
    for state in ("443 in use", "ready"):
        stand_in.becomes(state)
        assert asyncio.run(first_report()).origin == f"https://{NAME}:10000"
    assert [route[2] for route in stand_in.routes] == ["--https=10000"] * 2


@posix
def test_the_address_of_a_paired_phone_does_not_move(stand_in):
    phone.save_devices([phone.Device(name="A", key="k", address="tailscale", in_window=True, added_at=0, last_seen=0)])
    stand_in.becomes("443 in use")
    assert (asyncio.run(first_report()).cause, stand_in.routes) == ("route-taken", [])


def test_tailscale_is_looked_for_where_each_system_installs_it(monkeypatch):
    asked = []
    monkeypatch.setattr(tailscale.shutil, "which", asked.append)
    monkeypatch.setenv("PROGRAMFILES", r"D:\Apps")
    assert asyncio.run(first_report()).cause == "no-tailscale"
    assert {"/Applications/Tailscale.app/Contents/MacOS/Tailscale", r"D:\Apps\Tailscale\tailscale.exe"} < set(asked)


def test_a_tethered_program_ends_when_its_parent_is_killed():
    child = "import os, time; print(os.getpid(), flush=True); time.sleep(100)"
    parent = (
        "import sys; from popup_protocol.system.tether import Tethered\n"
        f"for line in Tethered([sys.executable, '-c', {child!r}]).lines(): print(line, flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", parent], stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        assert not is_gone(pid)
        process.kill()
    until(lambda: is_gone(pid), "the program to end")


def test_a_port_that_is_taken_is_named():
    reports = []
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert Front("tailscale", "", port, reports.append).listen() is None
    assert [(each.cause, each.detail) for each in reports] == [("port-taken", str(port))]


def test_the_local_network_is_the_wifi_and_never_a_container_s_a_vpn_s_or_a_public_one(monkeypatch):
    addresses = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.1.2.3", "eth1": "203.0.113.9"}
    addresses |= {"tailscale0": "100.64.0.1", "utun3": "10.8.0.2", "wlan1": "192.168.9.9", "wlp2s0": "192.168.1.5"}
    listed = {
        name: [SimpleNamespace(family=socket.AF_INET, address=address, netmask="255.255.255.0", ptp=None)]
        for name, address in addresses.items()
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: listed)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "wlan1") for name in listed}
    )
    assert [str(each.ip) for each in network.local_addresses()] == ["192.168.1.5", "10.1.2.3"]
    assert network.present_network() == "192.168.1.0/24"


def test_wifi_keeps_to_its_network_and_shows_the_fingerprint_of_what_it_serves(monkeypatch):
    async def run():
        async with running("wifi") as (made, _, report):
            shown = (await report()).fingerprint
            assert (made.admits("127.0.0.7"), made.admits("127.0.1.7")) == (True, False)
            here[:] = [IPv4Interface("10.0.0.9/8")]
            assert (await report()).cause == "other-network"
            return shown, made.tls["ssl_certfile"]

    here, reports = [IPv4Interface("127.0.0.1/24")], []
    monkeypatch.setattr(network, "local_addresses", lambda: here)
    monkeypatch.setattr(front, "_NETWORK_SECONDS", 0.01)
    shown, file = asyncio.run(run())
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(file)
    pem = wifi.certify(IPv4Address("127.0.0.1")).read_text().partition("-----BEGIN PRIVATE")[0]
    assert bytes.fromhex(shown) == hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).digest()
    wifi.certify(IPv4Address("127.0.0.2"))
    assert wifi.fingerprint() != shown
    assert Front("wifi", "", 0, reports.append, "127.0.0.0/24").listen() is None
    here.clear()
    assert Front("wifi", "", 0, reports.append, "127.0.0.0/24").listen() is None
    assert [each.cause for each in reports] == ["other-network", "no-network"]


def test_a_certificate_whose_key_is_damaged_is_made_anew():
    file = wifi.certify(IPv4Address("127.0.0.1"))
    file.write_bytes(file.read_bytes()[:-60])
    ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(wifi.certify(IPv4Address("127.0.0.1")))
