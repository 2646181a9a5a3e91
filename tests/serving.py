"""The app in a process of its own, and a browser for it. The benchmarks use these too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def serving(folder, command=("-m", "emo", "app"), **environment):
    """The address and the process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = folder / "server.log"
    environment = os.environ | {"PYTHONUNBUFFERED": "1", "GRADIO_SERVER_PORT": str(port)} | environment
    with log.open("w") as out:
        process = subprocess.Popen([sys.executable, *command], cwd=folder, env=environment, stdout=out, stderr=out)
    try:
        while "Running on" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/", process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
        yield playwright.chromium.launch(executable_path=program, args=list(flags))


def on_pad(page, valence, arousal):
    """The place on the screen of a point of the stage's pad."""
    box = page.locator("#stage .plane").bounding_box()
    return box["x"] + box["width"] * (0.5 + valence / 2.24), box["y"] + box["height"] * (0.5 - arousal / 2.24)


def marks(page, name):
    """The times, in seconds of the page's clock, at which the player entered this event."""
    return page.evaluate(f"performance.getEntriesByName('emo:{name}').map(mark => mark.startTime / 1000)")
