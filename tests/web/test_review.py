from playwright.sync_api import expect

from tests.labelling.made import labelled, records
from tests.sample import TEXT
from tests.server.running import running_server
from tests.web.browsing import open_app


def test_a_labelled_data_set_is_checked_from_the_most_doubtful_on(context, tmp_path):
    folder = labelled(tmp_path / "set", *[(TEXT, 0.99)] * 24, ("PW482XT", 0.4), ("SIGN", 0.2))
    with running_server(tmp_path, review=folder) as server:
        page = open_app(context, f"{server.url}/#correct")
        cards = page.locator("#cards li")
        expect(cards.first.locator("img")).to_have_js_property("naturalWidth", 480)
        cards.first.get_by_role("button", name="Not a plate").click()
        expect(cards.nth(1).locator("input")).to_be_focused()
        page.keyboard.type(f"{TEXT}\n")
        expect(page.locator("#cards .badge:visible")).to_have_text(["Removed", "Corrected"])
        expect(page.locator("#reviewed")).to_contain_text("24 model-labelled plates left")
        page.click("#more-cards")
        expect(cards).to_have_count(26)
        page.check("#only-doubtful")
        expect(page.locator("#correct .empty")).to_be_visible()
    assert "plates" not in records(folder)["25.jpg"]
    assert records(folder)["24.jpg"]["plates"][0]["text"] == TEXT
