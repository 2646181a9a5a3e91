"""A room of live listeners, who each jump to a random point every few seconds. It takes about 90 s.

Each runs the page's own `Live` in Chromium, on a player that keeps time but makes no sound: thirty synthesisers would
need their own machines. Six share a page, since a browser opens six connections to a server.
"""

# ruff: noqa: E501 (the script for the page)
import tempfile
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import Browser
from rig import chromium, serving

from emo.studies.markdown import table

SECONDS, JUMP_SECONDS, A_PAGE = 60, 5, 6
ROOMS = (["piano"] * 30,)  # each is a list of models
LISTEN = """async ([models, seconds, jumpSeconds]) => {
  const { Live } = await import("./live.js");
  const now = () => performance.now() / 1000, anywhere = () => [0, 0].map(() => 2 * Math.random() - 1);
  const listen = (model) => new Promise((done) => {
    const found = { stalled: 0, delays: [], fault: null }, settings = { model, seed: Math.floor(1e6 * Math.random()), wgt_q: 0.5 };
    let origin = 0, jumped = null, next = jumpSeconds * Math.random();
    const player = {
      notes: [], frontier: 0, playing: false, forget() {},
      get time() { return Math.min(now() - origin, this.frontier); },
      start(notes, frontier) { origin = now(); Object.assign(this, { notes, frontier, playing: true }); },
      replace(from, notes, frontier) {
        const late = Math.max(now() - origin - this.frontier, 0), cut = Math.max(from, this.time);
        [found.stalled, origin] = [found.stalled + late, origin + late];
        this.notes = [...this.notes.filter(([start]) => start < cut), ...notes.filter(([start]) => start >= cut)];
        this.frontier = frontier;
      },
      mark(_, from) {
        const note = this.notes.find(([start]) => start >= from);
        if (note) found.delays.push(origin + note[0] - jumped);
      },
    };
    const finish = (fault) => { clearInterval(timer); live.stop(); done({ ...found, fault: fault?.message }); };
    const live = new Live(player, settings, anywhere(), { listener: String(Math.random()), watch: (p) => p, onFault: finish });
    const timer = setInterval(() => {
      if (!player.playing) return;
      if (player.time > seconds) return finish();
      if (player.time > next) { [jumped, next] = [now(), next + jumpSeconds]; live.steer(anywhere(), 0.5); }
      live.tick();
    }, 40);
    live.begin();
  });
  window.listening = Promise.all(models.map(listen));
}"""


def room(browser: Browser, url: str, models: list[str]) -> list:
    pages = [browser.new_context().new_page() for _ in range(0, len(models), A_PAGE)]
    for page in pages:
        page.goto(f"{url}emo/assets/js/live.js")
    for number, page in enumerate(pages):
        page.evaluate(LISTEN, [models[number * A_PAGE :][:A_PAGE], SECONDS, JUMP_SECONDS])
    found = [listener for page in pages for listener in page.evaluate("listening")]
    for page in pages:
        page.context.close()
    refused = [listener["fault"] for listener in found if listener["fault"]]
    delays = np.percentile([delay for listener in found for delay in listener["delays"]], [50, 95])
    stalled = [listener["stalled"] for listener in found]
    name = ", ".join(f"{models.count(model)} {model}" for model in dict.fromkeys(models))
    return [name, len(refused), sum(map(bool, stalled)), sum(stalled), *delays]


def main() -> None:
    rows = []
    for models in ROOMS:
        with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as (url, _), chromium() as browser:
            heard = {"played": [[0, 2, 60, 64, 0]], "timed": False}
            httpx.post(f"{url}emo/listen", json=heard, timeout=600).raise_for_status()  # until all is loaded
            rows.append(room(browser, url, models))
    header = ["Listeners", "Told it is full", "Stalled", "Seconds stalled in all", "Jump, median s", "95th percentile"]
    print(table(header, rows))


if __name__ == "__main__":
    main()
