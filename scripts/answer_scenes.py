"""Each kind of answer, for `scripts/screenshots.py --scene answers`."""

from PIL import Image, ImageDraw

from tests.harness.waiting import until

LAYOUTS = {
    "Sidebar": ((40, 40, 280, 560), (320, 40, 860, 560)),
    "Top bar": ((40, 40, 860, 140), (40, 180, 860, 560)),
    "Split": ((40, 40, 430, 560), (470, 40, 860, 560)),
}


def mock_up(folder, name):
    image = Image.new("RGB", (900, 600), "#f0f0f4")
    draw = ImageDraw.Draw(image)
    for box, fill in zip(LAYOUTS[name], ("#48557d", "#d0d6e6"), strict=True):
        draw.rounded_rectangle(box, 20, fill)
    draw.text((box[0] + 30, box[1] + 24), "Orders this week", "#1d1d1f", font_size=34)
    image.save(path := folder / f"{name.lower()}.png")
    return str(path)


def answers(machine, language):
    agent, desktop = machine.agent(sdk=False, name="claude-code"), machine.desktop
    pictures = {name: mock_up(machine.project, name) for name in LAYOUTS}
    options = [{"label": name, "image": path} for name, path in pictures.items()]

    def finish(call):
        until(machine.reach, "the keyboard to go live")
        desktop.press("ctrl+Return")
        call.result()

    call = agent.ask("Dashboard layout", {"question": "Which layout?", "options": options[:2]})
    window = machine.ready("Dashboard layout")
    desktop.press("z")
    yield "enlarged", until(lambda: next((one for one in desktop.windows() if one != window), None), "the viewer")
    desktop.press("Escape")
    until(lambda: len(desktop.windows()) == 1, "the viewer to close")
    yield "pictures-unchosen", window
    desktop.press("1")
    yield "pictures", window
    finish(call)

    call = agent.ask("Storage", {"question": "Database?", "header": "Orders", "options": ["PostgreSQL", "SQLite"]})
    window = machine.ready("Storage")
    yield "lone", window
    desktop.type("0DuckDB")
    yield "lone-other", window
    desktop.press("Return", "Up")
    yield "lone-back", window
    finish(call)

    call = agent.ask("Payments set-up", {"question": "Your test API key?", "type": "secret"})
    window = machine.ready("Payments set-up")
    desktop.type("not-a-real-key")
    yield "secret", window
    finish(call)

    call = agent.ask(
        "Local server",
        {"question": "Which port?", "header": "Port", "type": "number", "min": 1024, "max": 65535, "default": 8080},
        {"question": "Where is the logo?", "header": "Logo", "type": "path"},
        {"question": "Which start page?", "header": "Page", "options": [*options, "None"], "optional": True},
    )
    window = machine.ready("Local server")
    desktop.type("8,080\n")
    yield "number", window
    desktop.press("ctrl+a")
    desktop.type("8080\ns")
    yield "path", window
    desktop.press("Down", "Return")
    yield "optional", window
    desktop.press("Return")
    yield "skipped", window
    finish(call)

    call = agent.ask(
        "Before and after", {"question": "Keep it?", "options": ["Yes", "No"]}, images=[*pictures.values()]
    )
    yield "images", machine.ready("Before and after")
    desktop.press("1")
    finish(call)

    agent.confirm("Publish", title="Publish this page?", message="It replaces the old one.", images=[pictures["Split"]])
    yield "confirm-image", machine.ready("Publish")
