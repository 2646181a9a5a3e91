"""The stage in Chromium: the delay to the first note, and underruns. It takes about seven minutes.

A delay runs from the pointer's event to the time at which the note is scheduled to leave the browser.
"""

import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from gradio_client import Client, handle_file
from playwright.sync_api import Browser, Page
from rig import Songs, chromium, marks, on_pad, serving

from emo.studies.markdown import table

MINUTES, LISTENERS = 5, 4
RELEASES = 30
POINTER = (
    "for (const kind of ['pointerdown', 'pointerup']) addEventListener(kind, e => window[kind] = e.timeStamp, true)"
)
rng = np.random.default_rng()


def opened(browser: Browser, url: str) -> Page:
    page = browser.new_context(viewport={"width": 1280, "height": 720}).new_page()
    page.add_init_script(POINTER)
    page.goto(url)
    page.wait_for_function("performance.getEntriesByType('resource').some(entry => entry.name.includes('/bank/'))")
    return page


def delay(page: Page, point: np.ndarray, mark: str, event: str) -> float:
    before = len(marks(page, mark))
    page.mouse.click(*on_pad(page, *point))
    page.wait_for_function(f"performance.getEntriesByName('emo:{mark}').length > {before}", polling=100)
    return marks(page, mark)[before] - page.evaluate(event) / 1000


def steer(pages: list[Page], seconds: float) -> list[float]:
    """Every few seconds, each listener jumps to the opposite quadrant."""
    delays, sides, end = [], np.ones((len(pages), 1)), time.monotonic() + seconds
    for page in pages:
        page.get_by_role("button", name="▶ Play live").click()
    while time.monotonic() < end:
        sides = -sides
        for page, point in zip(pages, sides * rng.uniform(0.4, 0.9, (len(pages), 2)), strict=True):
            time.sleep(3 / len(pages))
            delays.append(delay(page, point, "turn", "pointerdown"))
    return delays


def compare_until(done: threading.Event, url: str, songs: Songs) -> None:
    client = Client(url, verbose=False)
    while not done.is_set():
        client.predict(*([handle_file(songs.new(30)) for _ in range(5)] for _ in "ab"), api_name="/fad")


def main() -> None:
    rows = []

    def report(name: str, delays: list[float], pages: list[Page]) -> None:
        underruns = sum(len(marks(page, "underrun")) for page in pages)
        rows.append([name, len(delays), *np.percentile(delays, [50, 95]), underruns])
        for page in pages:
            page.context.close()

    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as (url, _), chromium() as browser:
        songs, page, delays = Songs(Path(scratch)), opened(browser, url), []
        Client(url, verbose=False).predict(handle_file(songs.new(5)), api_name="/recognize")  # until all is loaded
        for point in rng.uniform(-1, 1, (RELEASES, 2)):
            delays.append(delay(page, point, "start", "pointerup"))
            time.sleep(rng.uniform(0.3, 2))
        report("Release to first note", delays, [page])
        pages = [opened(browser, url) for _ in range(LISTENERS)]
        report(f"Jump to first new note, {LISTENERS} listeners", steer(pages, 40), pages)
        pages, done = [opened(browser, url)], threading.Event()
        other = threading.Thread(target=compare_until, args=(done, url, songs))
        other.start()
        report(f"Jump to first new note, {MINUTES} minutes beside comparisons", steer(pages, 60 * MINUTES), pages)
        done.set()
        other.join()
    print(table(["In the browser", "Count", "Median s", "95th percentile s", "Underruns"], rows))


if __name__ == "__main__":
    main()
