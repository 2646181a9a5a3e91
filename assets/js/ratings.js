// The listeners' ratings of the song in Track: where they come from, their curve, and each method's scores.
import { button, fill, h, signed, table } from "./dom.js";
import { createRater } from "./rater.js";
import { ask } from "./server.js";
import { downloadPath, STEP } from "./steps.js";

const AXES = ["valence", "arousal"];
const COLOUR = "var(--rated)";
const OWN = "you";
const HINT = "To rate it yourself, drag on the plane while it plays, or use the arrow keys there.";

/** The server's scores for these rows of ratings. It is sent the curves, so the song is not tracked again. */
function scored(result, ratings) {
  const methods = Object.entries({ [result.method]: result, ...result.baselines });
  const pointsOf = ({ valence, arousal }) => valence.map((value, step) => [value, arousal[step]]);
  const curves = Object.fromEntries(methods.map(([name, own]) => [name, pointsOf(own)]));
  return ask("score", { curves, silent: result.silent, ratings });
}

function scoreTable({ scores, steps }, labels, sources) {
  const cells = ({ r, rmse }) => [r === null ? "–" : signed(r), rmse.toFixed(2)];
  const rows = Object.entries(scores).map(([name, own]) => [labels[name] ?? name, ...AXES.flatMap((axis) => cells(own[axis]))]);
  const key = h("span", { style: `color:${COLOUR}` }, "━ ");
  return [
    table([[key, "Listeners' ratings"], "Valence r", "RMSE", "Arousal r", "RMSE"], rows),
    h("p", { class: "soft hint" }, `Scored on ${STEP * steps} s of sound, rated by ${[...sources].join(" and ")}.`),
  ];
}

/** `onChange` is called when the ratings' curve has changed. */
export function createRatings({ plane, audio, labels, limits, onChange }) {
  let state = {};
  let points = new Map(); // by step
  let sources = new Set();
  let offered = false; // whether ratings that came with the song have been taken up
  let edition = 0; // goes up when the ratings are replaced, so that a late reply is dropped
  let latest = null; // the step that was last rated on the plane
  let [scoring, stale] = [false, false];

  const rater = createRater(plane, audio, { onRate: rate, onRelease: changed });
  const chooser = h("input", { type: "file", hidden: true, "aria-label": "A CSV of ratings", onchange: uploadChosen });
  const save = button("Download", () => downloadPath(rows(), `${state.file}.ratings.csv`), { "aria-label": "Download ratings" });
  const clear = button("Clear", () => replace([], null), { "aria-label": "Clear ratings" });
  const upload = button("Upload ratings", () => chooser.click(), { title: "A CSV of time,valence,arousal" });
  const play = button("▶ Play", togglePlaying); // on a phone, the player itself is far below the plane
  const fault = h("p", { class: "error", role: "alert" });
  const scores = h("div", { class: "scores", hidden: true });
  const controls = h("div", { class: "stack ratings" },
    fault,
    h("div", { class: "row" }, upload, chooser, save, clear),
    h("p", { class: "soft hint" }, play, HINT));
  for (const kind of ["play", "pause", "emptied"]) {
    audio.addEventListener(kind, () => fill(play, audio.paused ? "▶ Play" : "■ Pause"));
  }

  const finished = () => (state.result?.done ? state.result : null);
  const rows = () => [...points].map(([step, point]) => [STEP * step, ...point]).sort(([a], [b]) => a - b);

  function togglePlaying() {
    if (audio.paused) audio.play().catch((error) => error.name === "AbortError" || report(error));
    else audio.pause();
    plane.node.focus({ focusVisible: false });
  }

  function report(error) {
    fault.textContent = error?.message ?? "";
  }

  function showScores(reply) {
    fill(scores, reply && scoreTable(reply, labels, sources));
    scores.hidden = !reply;
  }

  function rate(step, point) {
    if (!state.result || STEP * step >= state.result.seconds) return;
    points.set(step, point);
    sources.add(OWN);
    if (step !== latest) changed();
    latest = step;
  }

  function replace(given, source) {
    rater.release();
    edition++;
    points = new Map(given.map(([time, ...point]) => [Math.round(time / STEP), point]));
    sources = new Set(source ? [source] : []);
    report(null);
    showScores(null);
    changed();
  }

  function changed() {
    save.hidden = clear.hidden = !points.size;
    onChange();
    rescore();
  }

  /** One call at a time, and one more if anything changed meanwhile. */
  async function rescore() {
    stale = true;
    if (scoring) return;
    scoring = true;
    while (stale && points.size && finished()) {
      stale = false;
      const asked = edition;
      const reply = await scored(finished(), rows()).catch((error) => error);
      if (asked !== edition) continue;
      const failed = reply instanceof Error;
      report(failed ? reply : null);
      showScores(failed ? null : reply);
    }
    scoring = false;
  }

  /** The ratings that are there stay until the new ones are known to fit the song. */
  async function uploadChosen() {
    const [file] = chooser.files;
    const { song } = state;
    const result = finished();
    if (!file || !result) return;
    try {
      if (file.size > limits.ratingsBytes) throw new Error(`${file.name}: larger than the limit of ${limits.ratingsBytes >> 20} MB`);
      const given = await ask(`ratings?${new URLSearchParams({ name: file.name })}`, file);
      const reply = await scored(result, given);
      if (song === state.song) replace(reply.rows, `the listeners in ${file.name}`);
    } catch (error) {
      if (song === state.song) report(error);
    }
    chooser.value = "";
  }

  return {
    controls,
    scores,
    /** As `curves.show` takes it: the steps without a rating, and the silent ones, are gaps. */
    get curve() {
      if (!points.size || !state.result) return null;
      const { time, silent } = state.result;
      const [valence, arousal] = AXES.map((_, axis) => time.map((_, step) => points.get(step)?.[axis] ?? 0));
      return { time, valence, arousal, silent: silent.map((quiet, step) => quiet || !points.has(step)), colour: COLOUR };
    },
    /** The song's state, as the server sent it. The ratings last as long as the song does. */
    setSong(given) {
      const another = given.song !== state.song;
      state = given;
      upload.disabled = !finished();
      if (another) {
        offered = false;
        replace([], null);
      }
      if (given.ratings && !offered) {
        offered = true;
        replace(given.ratings.rows, given.ratings.source);
      }
      if (!given.result) showScores(null);
      rescore();
    },
    setVisible(on) {
      controls.hidden = !on;
      scores.classList.toggle("away", !on);
      rater.enable(on);
    },
  };
}
