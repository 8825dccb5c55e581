"""The whole of `make demo`, with real keys in the window and Chromium as the browser."""

import re
import time

from popup_gui.attention.guard import WAIT_SECONDS
from tests.harness.browser import Handset, chromium
from tests.harness.desktop import Desktop
from tests.harness.machine import Machine
from tests.harness.tour import Tour
from tests.harness.waiting import stays, until


def test_the_person_pairs_the_browser_and_ends_the_tour_there(home):
    def code_on_screen():
        """Select the code with a triple click, and read the selection."""
        left, top, width, height = desktop.geometry(adding)
        place = left + width // 2, top + height // 2 + 26
        desktop.run("xdotool", "mousemove", *place, "click", "--repeat", 3, "--delay", 40, 1)
        return re.search(r"\b\w{4}-\w{4}\b", desktop.run("xclip", "-o", "-selection", "primary"))

    with Desktop("1366x768") as desktop, Machine(home, desktop) as machine, chromium() as browser:
        tour = Tour(machine)
        tour.reply_and_allow()
        tour.machine.answer("The phone", "1", "Return")
        adding = desktop.window("Add a phone")
        secret = until(code_on_screen, "the code")[0]
        address = until(tour.opened_address, "the browser")

        phone = Handset(browser, None)
        phone.page.goto(address)
        phone.type("Pairing code", secret)
        phone.role("button", "Pair").tap()
        phone.sees("Compare the digits")
        assert stays(lambda: not tour.machine.read("data/phones.json"), 2 * WAIT_SECONDS)
        desktop.run("xdotool", "windowactivate", "--sync", adding)
        time.sleep(2 * WAIT_SECONDS)
        desktop.press("Tab", "Return")
        phone.sees(re.compile("Dashboard charts"))
        phone.open("The end of the tour")
        phone.choose("End the tour")
        phone.send()
        assert "popup-mcp install" in tour.output_at_its_end()
        phone.sees("The tour is over")
        phone.page.reload()
        phone.sees("The tour is over")
        assert (tour.leftovers(), phone.faults) == ([], [])
