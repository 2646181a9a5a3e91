import pytest
from playwright.sync_api import expect
from test_browser import browser, click, tab, visit  # noqa: F401

pytestmark = pytest.mark.browser


def test_a_folder_of_mood_folders_gives_a_row_each_and_opens_on_the_nearest_pair(visit, folders, studio):  # noqa: F811
    page = visit()
    tab(page, "Compare")
    moods = folders[0].parent
    page.locator("#set-a-column input[webkitdirectory]").set_input_files(moods)
    expect(page.locator("#set-a .file-preview")).to_contain_text(moods.name)
    page.get_by_label("Reference", exact=True).click()
    page.get_by_role("option", name="Also emopia's quadrants").click()
    click(page, "Compare")
    expect(page.locator("#compare .heat button")).to_have_count(8)
    for folder in folders:
        expect(page.locator("#compare")).to_contain_text(f"{moods.name}/{folder.name} is nearest to emopia-Q")
    nearest = min(studio.fad([moods, "emopia"]), key=lambda pair: pair["scale_free"])
    expect(page.locator("#compare .verdict")).to_contain_text(f"{nearest['a']} and {nearest['b']}")
    expect(page.locator("#compare")).not_to_contain_text("FAD-inf")
    page.locator("#compare .map circle").first.dispatch_event("click")
    expect(page.locator("#compare-player")).to_contain_text(".wav")
