"""Each job through each interface, on a usual input and on one ten times its size, none of them cached."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gradio_client import Client, handle_file
from playwright.sync_api import Page
from rig import Songs, chromium, on_pad, serving, timed

from emo import Studio
from emo.studies.markdown import table

SIZES = {"generate": (30, 300), "recognize": (30, 300), "track": (45, 450), "fad": (2, 20)}  # seconds; clips a side
CLIP_SECONDS = 10


def emo(*args: object) -> None:
    subprocess.run([sys.executable, "-m", "emo", *map(str, args)], check=True, capture_output=True)


def python(studio: Studio, job: str, given: object) -> None:
    studio.generate(0.3, 0.3, seconds=given, seed=1) if job == "generate" else getattr(studio, job)(given)


def api(client: Client, job: str, given: object) -> None:
    if job == "generate":
        client.predict(0.3, 0.3, seconds=given, seed=1, api_name="/generate")
    elif job == "fad":
        client.predict(*([handle_file(path) for path in side] for side in given), api_name="/fad")
    else:
        client.predict(handle_file(given), api_name=f"/{job}")


def command(folder: Path, job: str, given: object) -> None:
    if job == "generate":
        emo(job, "--valence", 0.3, "--arousal", 0.3, "--seconds", given, "--seed", 1, "--out", folder)
    else:
        emo(job, *([side[0].parent for side in given] if job == "fad" else [given]), "--json")


def browser(page: Page, job: str, given: object) -> None:
    name = {"generate": "Generate", "recognize": "Recognise", "track": "Track", "fad": "Compare"}[job]
    page.get_by_role("tab", name=name).click()
    if job == "generate":
        page.get_by_label("Seconds", exact=True).fill(str(given))
        page.locator("#stage").get_by_label("Seed").fill("1")
        page.mouse.click(*on_pad(page, 0.3, 0.3))
        page.locator(".takes li").wait_for()
    elif job == "fad":
        for box, side in zip(("#set-a", "#set-b"), given, strict=True):
            page.locator(f"{box} input[type=file]").set_input_files(side)
            page.locator(f"{box} .file-preview").wait_for()
        page.get_by_role("button", name="Compare", exact=True).last.click()
        page.locator(".verdict").wait_for()
    else:
        page.locator(f"#{name.lower()}-file input[type=file]").set_input_files(given)
        page.locator(f"#{name.lower()} .status", has_text=given.name).filter(has_not_text="Listening").wait_for()


def fresh(songs: Songs, job: str, size: int) -> object:
    if job != "fad":
        return size if job == "generate" else songs.new(size)
    folders = [Path(tempfile.mkdtemp(dir=songs.folder)) for _ in "ab"]
    return [[(song := songs.new(CLIP_SECONDS)).rename(side / song.name) for _ in range(size)] for side in folders]


def main() -> None:
    studio, rows = Studio(), []
    with tempfile.TemporaryDirectory() as scratch, chromium() as opened:
        songs, page = Songs(Path(scratch)), opened.new_page()
        page.set_default_timeout(300_000)
        studio.warm_up()
        start = time.perf_counter()
        with serving(songs.folder) as (url, _):
            page.goto(url)
            page.locator("#stage .plane").click()
            page.wait_for_function("performance.getEntriesByName('emo:start').length")
            started = time.perf_counter() - start
            client = Client(url, verbose=False, download_files=scratch)
            for job in list(SIZES)[1:]:
                python(studio, job, fresh(songs, job, 2))
                api(client, job, fresh(songs, job, 2))
            ways = ((python, studio), (api, client), (browser, page), (command, songs.folder))
            for job, size in ((job, size) for job, sizes in SIZES.items() for size in sizes):
                label = f"{job}, {size} clips of {CLIP_SECONDS} s a side" if job == "fad" else f"{job}, {size} s"
                rows.append([label])
                for way, through in ways:
                    page.goto(url if way is browser else "about:blank", wait_until="load")
                    if way is browser:
                        page.locator("#stage .plane").wait_for()
                    rows[-1].append(timed(way, through, job, fresh(songs, job, size)))
    print(table(["Seconds", "Python", "API", "Page", "Command"], rows))
    print(f"\n`emo --help`: {timed(emo, '--help'):.2f} s. From `emo app` to the first note: {started:.1f} s.")


if __name__ == "__main__":
    main()
