import re

import numpy as np
import pytest
import soundfile
from browsing import click, tab
from conftest import embedded
from playwright.sync_api import expect
from serving import chromium

from emo.audio import Clip
from emo.tracking import METHODS

pytestmark = pytest.mark.browser

# Keeps each microphone track that the page opens, with the settings that the browser really gave it.
WATCH = """() => {
  window.opened = [];
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async (constraints) => {
    const stream = await open(constraints), [track] = stream.getAudioTracks();
    opened.push({ track, settings: track.getSettings() });
    return stream;
  };
}"""
PROCESSING = "opened.map(({ settings: s }) => [s.echoCancellation, s.noiseSuppression, s.autoGainControl])"
STATES = "opened.map(({ track }) => track.readyState)"
RATED = "#track .curves svg:first-of-type path[style*=rated]"


@pytest.fixture(scope="module")
def song(tmp_path_factory, tune):
    """Silence from 0 to 1 s and from 5 to 7 s, of 11."""
    samples, rate = tune("bright", 4).sound
    music, second = samples[: 4 * rate], np.zeros(rate)
    path = tmp_path_factory.mktemp("song") / "song.wav"
    soundfile.write(path, np.concatenate([second, music, second, second, music]), rate)
    return path


@pytest.fixture(scope="module")
def browser(song):
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with chromium(*flags, f"--use-file-for-fake-audio-capture={song}") as opened:
        yield opened


def with_song(page, song):
    tab(page, "Track")
    page.locator("#track-file input[type=file]").set_input_files(song)
    page.get_by_text("Download CSV").wait_for()
    return page.locator("#track audio")


def on_plane(page, valence, arousal):
    box = page.locator("#track .plane").bounding_box()
    return box["x"] + box["width"] * (0.5 + valence / 2.24), box["y"] + box["height"] * (0.5 - arousal / 2.24)


def play(audio, start):
    audio.evaluate("(audio, start) => { audio.currentTime = start; return audio.play(); }", start)


def reach(page, audio, time):
    page.wait_for_function(f"audio => audio.currentTime > {time}", arg=audio.element_handle(), polling=30)


def saved(page, name):
    """The rows of a downloaded CSV, as points by their time."""
    with page.expect_download() as started:
        click(page, name)
    return {time: point for time, *point in np.loadtxt(started.value.path(), delimiter=",", skiprows=1).tolist()}


def upload_ratings(page, rows):
    file = {"name": "<b>mine.csv", "mimeType": "text/csv", "buffer": f"time,valence,arousal\n{rows}".encode()}
    page.get_by_label("A CSV of ratings").set_input_files(file)


def test_silence_is_a_gap_and_ratings_are_scored_without_moving_the_song(visit, song, studio):
    page = visit()
    audio, tracked = with_song(page, song), studio.track(song, baselines=True)
    page.get_by_label("Kalman filter").check()
    lane = page.locator("#track .curves svg").first
    for shapes in (lane.locator(".band"), lane.locator("[style*=other]"), page.locator("#track .trail")):
        expect(shapes).to_have_count(2)
    for time, comets in ((6.2, 0), (3.2, 1)):
        audio.evaluate("(audio, time) => audio.currentTime = time", time)
        expect(page.locator("#track h2")).to_contain_text(
            re.compile(f"^{tracked['mood'][int(2 * time)]} .*0:0{time:.0f}")
        )
        expect(page.locator("#track [data-layer=comet] circle[r='5']")).to_have_count(comets)
    assert not {0.5, 6} & set(saved(page, "Download CSV"))

    jobs = []
    page.on("request", lambda request: "queue/join" in request.url and jobs.append(request.url))
    upload_ratings(page, "10,0.5,0.1\n2,-0.5,0.3")
    rows = page.locator("#track .scores tr")
    expect(rows).to_have_count(1 + len(METHODS))
    own = studio.score_ratings(tracked, [[10, 0.5, 0.1], [2, -0.5, 0.3]])["scores"]["kbf"]
    shown = [float(text.replace("−", "-")) for text in rows.nth(1).locator("td").all_inner_texts()[1:]]
    assert shown == pytest.approx([*own["valence"].values(), *own["arousal"].values()], abs=0.006)
    for bad, message in (("1,5,5", "<b>mine.csv, line 2: valence"), ("60,0,0", "the song ends at 11 s")):
        upload_ratings(page, bad)
        expect(page.locator("#track .ratings .error")).to_contain_text(message)
        assert (rows.count(), page.locator(RATED).count()) == (1 + len(METHODS), 2)
    assert not jobs

    smoothed = lane.locator("path").last.get_attribute("d")
    page.get_by_label("Smooth with hindsight").uncheck()
    expect(lane.locator("path").last).not_to_have_attribute("d", smoothed)
    page.get_by_text("Download CSV").wait_for()
    assert audio.evaluate("audio => audio.currentTime") == pytest.approx(3.2)
    expect(page.locator(RATED)).to_have_count(2)


def test_a_song_is_rated_by_touch_mouse_and_keys_and_seeking_back_overwrites(visit, song):
    page = visit(has_touch=True)
    audio = with_song(page, song)
    audio.evaluate("audio => audio.playbackRate = 2")
    play(audio, 1.1)
    touch = page.context.new_cdp_session(page)
    for kind, point in (("touchStart", (0.5, -0.5)), ("touchMove", (0.5, 0.5))):
        x, y = on_plane(page, *point)
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    reach(page, audio, 3.6)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    first = saved(page, "Download ratings")
    assert first[3] == first[3.5] == pytest.approx([0.5, 0.5], abs=0.011)

    page.mouse.move(*on_plane(page, -0.5, -0.25))
    play(audio, 2)
    page.mouse.down()
    reach(page, audio, 3.1)
    page.mouse.up()
    play(audio, 7.5)
    page.keyboard.press("Shift+ArrowUp")
    reach(page, audio, 9.1)
    page.keyboard.press("Escape")
    second = saved(page, "Download ratings")
    assert second[3] == pytest.approx([-0.5, -0.25], abs=0.011)
    assert second[9] == pytest.approx([-0.5, 0], abs=0.011)
    assert 6 not in second
    expect(page.locator("#track .scores")).to_contain_text("rated by you")
    click(page, "Clear ratings")
    expect(page.locator("#track .scores")).to_be_hidden()
    expect(page.locator(RATED)).to_have_count(0)


def test_every_microphone_is_unprocessed_and_the_live_one_tells_its_lag_and_spares_the_song(visit, song):
    page, held = visit(), []
    with_song(page, song)
    page.evaluate(WATCH)
    page.route("**/microphone_feed?*", lambda route: route.continue_() if held else held.append(route))
    click(page, "Follow the microphone live")
    expect(page.locator("#track .lag")).to_contain_text("s behind")
    first = held[0].request
    assert len(first.post_data_buffer) / 2 / int(first.url.split("rate=")[1]) >= 0.5
    held[0].continue_()
    expect(page.locator("#track .lag")).to_be_empty()
    expect(page.locator("#track .status")).to_contain_text("Microphone, heard by")
    expect(page.locator("#track .curves svg").first.locator(".band")).to_have_count(2)
    assert page.evaluate(STATES) == ["live"]
    tab(page, "Generate")
    page.wait_for_function(f"{STATES}[0] === 'ended'")
    tab(page, "Track")
    steps = np.diff(list(saved(page, "Download CSV")))
    assert (steps.min(), steps.max() > 1) == (0.5, True)
    click(page, "Back to the song")
    expect(page.locator("#track .status")).to_contain_text("song.wav, heard by")

    for name, seconds in (("Track", 3), ("Recognise", 1)):
        tab(page, name)
        click(page, "● Record")
        expect(page.locator(f"#{name.lower()}-recorder .meter")).to_have_text(re.compile(f"0:0[{seconds}-9]"))
        click(page, "■ Stop recording")
        expect(page.locator(f"#{name.lower()} .status")).to_contain_text("recording.wav")
    expect(page.locator("#track .status")).to_contain_text("recording.wav, heard by")
    assert page.evaluate(PROCESSING) == [[False, False, False]] * 3
    assert page.evaluate(STATES) == ["ended"] * 3


def test_a_song_that_is_replaced_is_not_finished_first(visit, song, tune, tmp_path, registry):
    soundfile.write(long := tmp_path / "long.wav", *tune("dark", 200, 5).sound)
    page = visit()
    tab(page, "Track")
    page.locator("#track-file input[type=file]").set_input_files(long)
    expect(page.locator("#track .status")).to_contain_text("Listening to long.wav")
    page.locator("#track-file").get_by_label("Clear").click()
    with_song(page, song)
    page.wait_for_timeout(2000)
    expect(page.locator("#track .status")).to_contain_text("song.wav, heard by")
    assert not embedded(registry, Clip.from_file(long))
