import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from popup_protocol.version import release
from tests.harness.machine import Machine
from tests.harness.waiting import until

ROOT = Path(__file__).parents[2]


@pytest.mark.timeout(900)
def test_the_stand_alone_executable_answers_and_its_window_outlives_it(home, desktop, tmp_path):
    subprocess.run([sys.executable, "-m", "scripts.release"], cwd=ROOT, check=True)
    (archive,) = ROOT.glob(f"dist/popup-mcp-v{release()}-linux-*.tar.gz")
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path / "bin", filter="data")
    with Machine(home, desktop, programs=tmp_path / "bin") as machine:
        machine.environment |= {"PATH": "/nowhere", "TMPDIR": str(tmp_path)}
        first = machine.agent(sdk=False)
        call = first.ask("First")
        machine.answer("First", "2", "Return")
        assert call.result() == {"answers": ["Database? → SQLite"]}
        gui = machine.gui()
        first.close()
        until(lambda: len(list(tmp_path.glob("_MEI*"))) == 1, "the broker's unpacked copy to go")
        # Markdown, highlighting and Chinese are first loaded now, from the GUI's own copy.
        call = machine.agent("--ui-lang", "zh").confirm("Second", details="```python\npass\n```")
        machine.answer("Second", "Return")
        assert (call.result(), machine.gui(), machine.complaints()) == ({"confirmed": True}, gui, [])
        assert machine.run("popup-mcp", "gui", "--quit").returncode == 0
