"""20 clients mix all four jobs for 10 minutes, and then more callers come than the queue holds."""

import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from gradio_client import Client, handle_file
from gradio_client.utils import QueueError
from rig import Songs, serving

from emo.studies.markdown import table
from emo.ui.page import MOST_QUEUED

CLIENTS, MINUTES = 20, 10


def own_result(client: Client, job: str, songs: Songs, number: int) -> bool:
    """Whether the result is the one for this request. Each client's songs have a length of their own."""
    song = songs.new(seconds := 3 + number / 2)
    if job == "generate":
        return client.predict(0.5, 0.5, seconds=10, seed=number, api_name="/generate")[2]["seed"] == number
    if job == "recognize":
        return client.predict(handle_file(song), api_name="/recognize")["file"] == song.name
    if job == "track":
        return len(client.predict(handle_file(song), api_name="/track")["time"]) == 2 * seconds
    other = songs.new(3)
    (pair,) = client.predict([handle_file(song)], [handle_file(other)], api_name="/fad")
    return {clip["name"] for clip in pair["clips"]} == {song.name, other.name}


def visitor(url: str, songs: Songs, number: int, end: float) -> Counter:
    client, rng = Client(url, verbose=False, download_files=songs.folder), np.random.default_rng(number)
    outcomes: Counter = Counter()
    while time.monotonic() < end:
        job = str(rng.choice(["generate", "recognize", "track", "fad"]))
        try:
            outcomes[job, "right" if own_result(client, job, songs, number) else "mixed up"] += 1
        except Exception as error:
            outcomes[job, repr(error)] += 1
    return outcomes


def megabytes(process: psutil.Process) -> int:
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) >> 20


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as (url, server):
        songs, memory = Songs(Path(scratch)), []
        with ThreadPoolExecutor(CLIENTS) as pool:
            end = time.monotonic() + 60 * MINUTES
            visits = [pool.submit(visitor, url, songs, number, end) for number in range(CLIENTS)]
            for _ in range(MINUTES):
                time.sleep(60)
                memory.append(megabytes(psutil.Process(server.pid)))
        outcomes: Counter = sum((visit.result() for visit in visits), Counter())
        print(table(["Job", "Outcome", "Count"], ([*key, count] for key, count in sorted(outcomes.items()))))
        print(f"\nMemory of the server and its workers after each minute, in MB: {memory}")
        crowd = Client(url, verbose=False, max_workers=2 * MOST_QUEUED, download_files=scratch)
        jobs = [crowd.submit(0, 0, seconds=10, api_name="/generate") for _ in range(2 * MOST_QUEUED)]
        refusals = Counter(str(fault) for job in jobs if isinstance(fault := job.future.exception(), QueueError))
        print(f"Of {len(jobs)} calls at once, refused: {dict(refusals)}. Still running: {server.poll() is None}")


if __name__ == "__main__":
    main()
