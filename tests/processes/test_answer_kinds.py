"""Secrets, pictures and the kinds of `popup-mcp ask`, with real programs and real keys."""

import json
import os
import random
import signal
from pathlib import Path

import psutil
from PIL import Image

from tests.harness.machine import Machine
from tests.harness.waiting import until
from tests.processes.test_no_display import host_with_forms

KEY = {"question": "Key?", "type": "secret"}
SECRET = "sk-4f9x2q7z"


def files_holding(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_a_secret_from_a_paired_machine_reaches_one_file_there_and_nothing_else(machine, desktop, tmp_path):
    token = json.loads(machine.run("popup-mcp", "pair", "box", "--json").stdout)["token"]
    gui = machine.start("popup-mcp-gui", "--attach")
    assert "Attached" in gui.stdout.readline()
    with Machine(tmp_path / "far") as far:
        agent = far.agent(environment={"POPUP_MCP_CONNECT": token}, sdk=False)
        call = agent.ask("Payments", KEY)
        machine.ready("Payments")
        # While the broker is stopped, the answer waits in the GUI, which would normally have it in its journal.
        agent.process.send_signal(signal.SIGSTOP)
        desktop.type(f"{SECRET}\n\n")
        until(lambda: "Key? → (secret)" in machine.run("popup-mcp", "history").stdout, "the history")
        assert files_holding(machine.home, SECRET) == []
        for process in (machine.gui(), psutil.Process(agent.process.pid)):
            assert process.rlimit(psutil.RLIMIT_CORE)[0] == 0
            assert int(Path(f"/proc/{process.pid}/coredump_filter").read_text(), 16) == 0
        agent.process.send_signal(signal.SIGCONT)
        path = Path(call.result()["answers"][0].removeprefix("Key? → "))
        assert (path.read_text(), path.stat().st_mode & 0o777, path.is_relative_to(far.home)) == (SECRET, 0o600, True)
        gui.send_signal(signal.SIGINT)
        printed = "".join(gui.communicate(timeout=20))
        assert ("withheld" in printed, SECRET in printed + json.dumps(call.whole())) == (True, False)
        assert {*files_holding(machine.home, SECRET), *files_holding(far.home, SECRET)} == {path}
        os.killpg(agent.process.pid, signal.SIGKILL)
        until(lambda: not path.exists(), "the file to go with its broker")


def test_after_a_crash_a_secret_is_typed_again_and_the_other_answers_are_kept(machine, desktop):
    agent = machine.agent(sdk=False)
    call = agent.ask("Crash", {"question": "Port?", "type": "number"}, KEY | {"optional": True})
    machine.ready("Crash")
    desktop.type(f"080\n{SECRET}\n")
    until(lambda: '"step":2' in machine.read("data/drafts.jsonl"), "the draft to be saved")
    machine.kill_gui()
    assert files_holding(machine.home, SECRET) == []
    machine.answer("Crash", "ctrl+Return")
    desktop.type("again\n\n")
    port, key = call.result()["answers"]
    path = Path(key.removeprefix("Key? → "))
    assert (port, path.read_text()) == ("Port? → 80", "again")
    agent.close()
    assert not path.exists()


def test_pictures_larger_than_a_frame_are_shown_and_enlarged(machine, desktop):
    options = []
    for seed in range(2):
        path = machine.project / f"{seed}.png"
        Image.frombytes("RGB", (1500, 1000), random.Random(seed).randbytes(4_500_000)).save(path, compress_level=0)
        options.append({"label": f"Design {seed}", "image": str(path)})
    call = machine.agent(sdk=False).ask("Designs", {"question": "Which?", "options": options})
    machine.answer("Designs", "z")
    until(lambda: len(desktop.windows()) == 2, "the viewer")
    waits = machine.read("logs/gui.log").count("live")
    desktop.press("1", "Return")
    until(lambda: machine.read("logs/gui.log").count("live") > waits, "the wait after being uncovered")
    desktop.press("2", "Return")
    assert call.result() == {"answers": ["Which? → Design 1"]}


def test_scripts_get_each_kind(machine, desktop):
    for arguments, typed, printed in (
        (["a, b", "Other", "c", "--strict", "--multi", "--lines", "--default", "a, b"], "2\n\n", "a, b\nOther\n"),
        (["--number", "--min", "-5", "--details", "-"], " 1e2\n\n", "100\n"),
        (["--path", "--default", "~/"], "x\n\n", f"{machine.home}/x\n"),
        (["--secret"], f"{SECRET} \n\n", f"{SECRET} \n"),
    ):
        topic = f"Script {len(arguments)}"
        with (machine.home / "details").open("w+") as details:
            details.write("From stdin")
            details.seek(0)
            script = machine.start("popup-mcp", "ask", "Q?", *arguments, "--topic", topic, stdin=details)
        machine.ready(topic)
        desktop.type(typed)
        assert (*script.communicate(timeout=20), script.returncode) == (printed, "", 0)
    assert ("From stdin" in machine.read("data/history.jsonl"), files_holding(machine.home, SECRET)) == (True, [])


def test_a_hosts_form_takes_numbers_but_never_a_secret_or_a_picture(headless):
    answering, forms = host_with_forms(headless, "auto")
    number = {"question": "Port?", "type": "number", "max": 99, "default": 80}
    call = answering("accept", q1=8).ask("T", number, {"question": "Why?", "type": "text", "optional": True})
    assert call.result() == {"answers": ["Port? → 8", "Why? → (skipped)"]}
    agent = answering("accept", q1=SECRET)
    assert "A secret is never" in agent.ask("T", KEY).failure()["errorMessage"]
    Image.new("RGB", (9, 9)).save(path := headless.project / "a.png")
    assert "cannot show images[0]" in agent.ask("T", images=[str(path)]).failure()["errorMessage"]
    assert "a device" in agent.ask("T", images=["/dev/zero"]).failure()["errorMessage"]
    assert len(forms) == 1
