"""The stage keeps the visitor's place: through links, faults, slow servers and small screens."""

import json
from urllib.parse import quote

import pytest
from browsing import click, newest
from playwright.sync_api import expect
from serving import marks, on_pad

pytestmark = pytest.mark.browser
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


def test_a_link_offers_its_own_take_and_leaves_no_seed(visit, server):
    settings = {"path": [[0, -0.5, 0.5]], "wgt_q": 0.5, "seconds": 6, "seed": 7, "model": "piano"}
    page, asked = visit(f"{server}#take={quote(json.dumps(settings))}"), []
    expect(newest(page)).to_contain_text("seed 7")
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    click(page, "▶ Play this take")
    page.wait_for_function("loudest > 0.02")
    assert not {"live", "piece"} & set(asked)
    click(page, "New piece")
    expect(page.locator(".takes li")).to_have_count(2)
    assert not newest(page).locator(".soft").inner_text().endswith("seed 7")


def test_a_phone_shows_the_roll_the_buttons_and_any_fault_without_scrolling(visit):
    page = visit(**PHONE)
    page.evaluate("navigator.audioSession = {}")
    click(page, "▶ Play live")
    page.wait_for_function("loudest > 0.02")
    assert page.evaluate("[navigator.audioSession.type, scrollY]") == ["playback", 0]
    for part in (".plane", ".roll", ".transport"):
        expect(page.locator(f"#stage {part}")).to_be_in_viewport(ratio=0.99)
    click(page, "■ Stop")
    page.route("**/emo/midi", lambda route: route.fulfill(status=507, json={"error": "The disk is full."}))
    click(page, "MIDI")
    expect(page.locator("#stage .error")).to_have_text("The disk is full.")
    expect(page.locator("#stage .error")).to_be_in_viewport(ratio=1)
    page.get_by_label("Seconds", exact=True).fill("3")
    click(page, "New piece")
    expect(page.locator("#stage .error")).to_contain_text("seconds must be")
    expect(page.locator("#stage .error")).to_be_in_viewport(ratio=1)


def test_live_music_outlasts_a_dropped_request_and_a_hung_one_is_announced(visit):
    page, held = visit(), []
    click(page, "▶ Play live")
    page.wait_for_function("loudest > 0.02")
    with page.expect_event("requestfailed"):
        page.route("**/emo/live", lambda route: route.abort(), times=1)
    page.wait_for_event("requestfinished", lambda request: request.url.endswith("/live"))
    page.route("**/emo/live", lambda route: held.append(route), times=1)
    expect(page.locator("#stage .slow")).to_have_text("Waiting for the server…")
    expect(page.locator("#stage .slow")).to_be_hidden()
    page.wait_for_function(f"scheduled > {page.evaluate('scheduled') + 5}")
    expect(page.locator("#stage .error")).to_be_hidden()
    assert (len(held), len(marks(page, "start"))) == (1, 1)


def test_takes_of_one_seed_all_arrive_under_names_of_their_own(visit):
    page, held = visit(), []
    page.get_by_label("Seconds", exact=True).fill("5")
    page.route(
        "**/emo/piece", lambda r: held.append(r) if r.request.post_data_json["model"] == "emogen" else r.fallback()
    )
    click(page, "under each conditioning")
    expect(page.locator(".takes li")).to_have_count(2)
    click(page, "Play this take")
    page.wait_for_timeout(300)
    held.pop().fallback()
    expect(page.locator(".takes li")).to_have_count(3)
    names = set()
    for button in page.get_by_role("button", name="MIDI", exact=True).all():
        with page.expect_download() as started:
            button.click()
        names.add(started.value.suggested_filename)
    assert len(names) == 3


def test_a_live_take_is_never_pushed_out_of_the_list(visit):
    page = visit()
    page.get_by_label("Seconds", exact=True).fill("5")
    click(page, "▶ Play live")
    page.wait_for_function("loudest > 0.02")
    click(page, "■ Stop")
    page.locator("#stage .plane").scroll_into_view_if_needed()
    for step in range(13):
        page.mouse.click(*on_pad(page, -0.2 - step / 20, -0.5))
        expect(newest(page)).to_contain_text(f"−{0.2 + step / 20:.2f}, −0.50")
    expect(page.locator(".takes li")).to_have_count(13)
    expect(page.locator(".takes li").last).to_contain_text("Live")
