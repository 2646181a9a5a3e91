import re
import subprocess

import pytest
import soundfile
from browsing import click, download, newest, tab
from playwright.sync_api import expect
from serving import marks, on_pad

from emo import notes

pytestmark = pytest.mark.browser


def test_a_release_plays_a_piece_that_is_heard_back_saved_and_linked(visit, studio):
    page = visit()
    page.get_by_label("Seconds", exact=True).fill("8")
    page.locator("#stage").get_by_label("Seed").fill("7")
    page.mouse.click(*on_pad(page, -0.6, 0.4))
    expect(newest(page)).to_contain_text("tense")
    page.wait_for_function("scheduled > 5 && loudest > 0.02")
    expect(page.locator("#stage [data-layer=heard] circle")).to_have_count(len(studio.registry.default))
    expect(page.locator("#stage .back")).to_contain_text(re.compile(r"^Heard back: \w[\w ]+ · 1 descriptors: \w"))
    saved = notes.read_midi(download(page, "MIDI"))
    assert soundfile.info(download(page, "Audio")).duration == pytest.approx(9, abs=0.1)
    click(page, "Link")
    other = visit(page.url)
    expect(newest(other)).to_contain_text("seed 7")
    assert notes.read_midi(download(other, "MIDI")).tolist() == saved.tolist()


def test_a_burst_of_releases_ends_on_the_last(visit):
    page = visit()
    for point in [(0.8, 0.8), (-0.8, 0.8), (0.8, -0.8)] * 3 + [(-0.7, -0.7)]:
        page.mouse.click(*on_pad(page, *point))
    expect(page.locator(".takes li[aria-current=true]")).to_contain_text("−0.70, −0.70")
    expect(newest(page)).to_contain_text("−0.70, −0.70")


def test_live_music_turns_without_a_restart_and_stops_with_the_page(visit):
    page, pulls = visit(), []
    page.on("request", lambda request: request.url.endswith("/live") and pulls.append(request.post_data_json))
    click(page, "▶ Play live")
    page.wait_for_function("loudest > 0.02")
    page.mouse.move(*on_pad(page, 0.6, 0.6))
    page.mouse.down()
    page.mouse.move(*on_pad(page, -0.8, -0.5), steps=30)
    page.mouse.up()
    page.wait_for_function("performance.getEntriesByName('emo:turn').some(m => m.detail[0] === -0.8)")
    before = page.evaluate("scheduled")
    page.wait_for_function(f"scheduled > {before + 15}")
    assert pulls[-1]["path"][-1][1:] == [-0.8, -0.5]
    assert pulls[-1]["played"]
    assert len(marks(page, "start")) == 1
    tab(page, "Track")
    expect(page.locator(".takes li")).to_have_count(1)
    count = len(pulls)
    page.wait_for_timeout(2500)
    assert len(pulls) == count


def test_a_drawn_path_is_travelled_and_a_take_is_continued_and_sent_on(visit):
    page = visit()
    page.get_by_label("Seconds", exact=True).fill("6")
    click(page, "Draw a path")
    page.mouse.move(*on_pad(page, -0.7, -0.7))
    page.mouse.down()
    page.mouse.move(*on_pad(page, 0.7, 0.7), steps=5)
    page.mouse.up()
    expect(newest(page)).to_contain_text("Drawn path")
    expect(page.locator("#stage h2")).to_have_text("joyful")
    first = notes.read_midi(download(page, "MIDI"))
    click(page, "Continue")
    expect(newest(page)).to_contain_text("Continued")
    assert notes.read_midi(download(page, "MIDI"))["pitch"][:5].tolist() == first["pitch"][:5].tolist()
    newest(page).get_by_label("Send to another tab").select_option("recognise")
    expect(page.locator("#recognise table")).to_contain_text("descriptors")


def test_one_seed_is_heard_under_each_conditioning_and_by_the_keys_of_the_presenter(visit):
    page = visit()
    page.get_by_label("Seconds", exact=True).fill("5")
    click(page, "under each conditioning")
    expect(page.locator(".takes li")).to_have_count(3)
    assert len({text.split("seed ")[1] for text in page.locator(".takes li > .soft").all_inner_texts()}) == 1
    click(page, "Present")
    page.keyboard.press("3")
    expect(page.locator("#stage h2")).to_have_text("sad")
    for _ in range(4):
        page.keyboard.press("Shift+ArrowRight")
    expect(page.locator("#stage h2")).to_have_text("calm")


def test_a_phone_plays_the_band_by_touch_and_does_not_scroll_sideways(visit):
    page = visit(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True)
    page.get_by_label("Seconds", exact=True).fill("5")
    page.locator("#stage").get_by_label("Model").select_option("band")
    page.locator("#stage .plane").scroll_into_view_if_needed()
    page.touchscreen.tap(*on_pad(page, 0.5, -0.5))
    expect(newest(page)).to_contain_text("Band")
    page.wait_for_function("loudest > 0.02")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_recognise_shows_each_encoder_and_names_a_bad_file(visit, tmp_path):
    page = visit()
    tab(page, "Recognise")
    click(page, "Joyful")
    expect(page.locator("#recognise table")).to_contain_text("whisper-small-enc")
    expect(page.locator("#recognise h2")).to_have_text("joyful")
    page.get_by_text("the paper's Figure 1").click()
    expect(page.locator(".js-plotly-plot").first).to_contain_text("w2v2-base (3 s)")
    soundfile.write(tmp_path / "hush.wav", [0.0] * 48_000, 16_000)
    page.locator("#recognise-file").get_by_label("Clear").click()
    page.locator("#recognise-file input[type=file]").set_input_files(tmp_path / "hush.wav")
    expect(page.locator("#recognise .error")).to_have_text("hush.wav: silent")


def test_track_seeks_exports_and_hands_its_arc_to_the_stage(visit, tune, tmp_path):
    soundfile.write(tmp_path / "song.flac", *tune("bright", 12).sound)
    page = visit()
    tab(page, "Track")
    page.locator("#track-file input[type=file]").set_input_files(tmp_path / "song.flac")
    lines = download(page, "Download CSV").read_text().splitlines()
    assert (lines[0], len(lines)) == ("time,valence,arousal", 25)
    page.locator("#track .curves").click()
    expect(page.locator("#track h2")).to_contain_text(re.compile("at 0:0[56]"))
    drawn = page.locator("#track .curves path").count()
    page.get_by_label("Kalman filter").check()
    expect(page.locator("#track .curves path")).to_have_count(drawn + 2)
    click(page, "Compose a piece with this arc")
    expect(newest(page)).to_contain_text("After song.flac")
    expect(page.locator("#stage .back")).to_contain_text("Dashed: this piece")


@pytest.mark.parametrize("suffix", ["aiff", "m4a"])
def test_a_stereo_upload_that_browsers_cannot_play_is_heard_and_plays_at_its_own_speed(visit, tune, tmp_path, suffix):
    soundfile.write(tmp_path / "song.wav", *tune("bright", 6).sound)
    codec = {"aiff": "pcm_s24be", "m4a": "alac"}[suffix]
    command = ["ffmpeg", "-i", "song.wav", "-ac", "2", "-ar", "48000", "-c:a", codec, f"song.{suffix}"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    page = visit()
    tab(page, "Track")
    page.locator("#track-file input[type=file]").set_input_files(tmp_path / f"song.{suffix}")
    assert len(download(page, "Download CSV").read_text().splitlines()) == 13
    duration = page.wait_for_function("player => player.duration", arg=page.locator("#track audio").element_handle())
    assert duration.json_value() == pytest.approx(6, abs=0.1)
