import json
import time

from tests.harness.waiting import until


def test_old_entries_are_pruned_and_one_is_found_and_deleted_by_keys(machine, desktop):
    ages = {"odd": -1e18, "expired": 40 * 86400, "hush 数据库": 60, "kept": 30}
    records = [
        {"time": time.time() - age, "kind": "k", "topic": name, "answer": name, "outcome": "shown"}
        for name, age in ages.items()
    ]
    (machine.state / "data").mkdir(parents=True)
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    (machine.state / "data/history.jsonl").write_text(lines, encoding="utf-8")
    machine.settings("history_days = 30")
    machine.agent(sdk=False).ready().confirm("Release")
    until(lambda: machine.read("data/history.jsonl").count("\n") == 2, "the pruning")
    machine.answer("Release", "ctrl+comma", "Down", "Down", "Down", "Return")
    window = desktop.window("History")
    until(lambda: desktop.active() == window, "the history to take the focus")
    desktop.paste("数据")
    until(lambda: desktop.press("Return") or desktop.clipboard() == "hush 数据库", "the entry to be chosen")
    desktop.press("ctrl+d")
    until(lambda: "hush" not in machine.read("data/history.jsonl"), "the entry to leave the disk")
    printed = machine.run("popup-mcp", "history", "--json").stdout
    assert [json.loads(line)["topic"] for line in printed.splitlines()] == ["kept"]
