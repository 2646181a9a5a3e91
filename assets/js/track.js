// The Track tab's results: curves and a comet, locked to playback.
import { pathOf, pointAt } from "./affect.js";
import { createCurves } from "./curves.js";
import { button, clamp, clock, download, fill, h, percent, signed } from "./dom.js";
import { Microphone } from "./microphone.js";
import { circle, createPlane, trail } from "./plane.js";
import { createRatings } from "./ratings.js";
import { carriedOver } from "./song.js";
import { STEP, downloadPath, soundingPath, strokes } from "./steps.js";

const BASELINES = {
  smoothed: { label: "Smoothed regression", colour: "var(--other-1)" },
  kalman: { label: "Kalman filter", colour: "var(--other-2)" },
  linear: { label: "Linear regression", colour: "var(--other-1)", dash: "2 3" },
  svr: { label: "SVR", colour: "var(--other-2)", dash: "2 3" },
};
const LABELS = { kbf: "Kernel Bayes' Filter", ...Object.fromEntries(Object.entries(BASELINES).map(([name, { label }]) => [name, label])) };
const TAIL = Array.from({ length: 24 }, (_, i) => (23 - i) / 24); // the comet's dots, as shares of 6 s ago
const LIVE_SECONDS = 60;

export function create({ limits }, tell) {
  let [state, path, frame] = [{}, [], 0];
  let [song, microphone, onMicrophone] = [{}, null, false]; // `state` is that of the one which is shown
  const audio = h("audio", { controls: true, onplay: follow, onseeked: follow });
  const seek = (time) => state.url && (audio.currentTime = time);
  const [plane, curves] = [createPlane("The song's path on the plane", ["path", "rated", "comet", "rater"]), createCurves(seek)];
  const [status, now, notes] = [h("p", { class: "soft status", "aria-live": "polite" }), h("h2", { class: "heading" }), h("div", { class: "stack" })];
  const boxes = Object.keys(BASELINES).map((value) => h("input", { type: "checkbox", value, onchange: drawCurves }));
  const actions = h("div", { class: "stack" }, audio,
    h("div", { class: "row" }, h("span", { class: "caption" }, "Lay over"),
      boxes.map((box) => h("label", {}, box, h("span", { style: `color:${BASELINES[box.value].colour}` }, BASELINES[box.value].dash ? "┄" : "━"), BASELINES[box.value].label))));
  const exports = h("div", { class: "row" },
    button("Compose a piece with this arc", compose, { class: "primary" }),
    button("Download CSV", save));
  const ratings = createRatings({ plane, audio, labels: LABELS, limits, onChange: () => state.result && drawCurves() });
  const listen = button("", () => (microphone?.on ? microphone.stop() : startListening()));
  const other = button("", () => (microphone.stop(), (onMicrophone = !onMicrophone), render()));
  const lag = h("strong", { class: "lag", "aria-live": "polite" });
  const alerts = h("div", { class: "stack alerts", role: "alert" });
  addEventListener("pagehide", () => microphone?.stop());

  function save() {
    if (state.live) downloadPath(soundingPath(state.result), "microphone.csv");
    else download(new Blob([state.csv], { type: "text/csv" }), `${state.file}.csv`);
  }

  function startListening() {
    audio.pause();
    [microphone, onMicrophone] = [new Microphone(limits, render), true];
    microphone.start();
    render();
  }

  function compose() {
    dispatchEvent(new CustomEvent("emo:follow", { detail: { path: soundingPath(state.result), file: state.file } }));
    tell({});
  }

  function drawCurves() {
    const { result, peaks, live, running } = state;
    const laid = boxes.filter((box) => box.checked && result.baselines?.[box.value]);
    const others = laid.map(({ value }) => ({ ...result.baselines[value], ...BASELINES[value], time: result.time, silent: result.silent }));
    const rated = !live && ratings.curve;
    const shown = [result, rated, ...others].filter(Boolean);
    const seconds = live ? Math.max(result.seconds, running ? LIVE_SECONDS : 4) : result.seconds;
    const farthest = shown.flatMap(soundingPath).reduce((most, [, valence, arousal]) => Math.max(most, Math.abs(valence), Math.abs(arousal)), 0);
    const reach = [0.5, 0.75].find((edge) => farthest + 0.15 < edge) ?? 1;
    curves.show({ curves: shown, seconds, reach, from: running ? seconds - LIVE_SECONDS : 0, peaks, turns: result.turning_points });
    plane.draw("rated", rated && strokes(rated).map((points) => trail(points, { class: "trail rated" })));
  }

  function comet() {
    const { result, live, running } = state;
    const time = live ? result?.seconds : audio.currentTime;
    const stepAt = (moment) => clamp(Math.floor(moment / STEP), 0, path.length - 1);
    const sounds = (moment) => !result.silent[stepAt(moment)];
    const known = live ? running && (path.length > 0 || state.quiet) : path.length > 0 && (result.done || time < STEP * path.length);
    const point = known && !state.quiet && sounds(time) && pointAt(path, time);
    const tail = point ? TAIL.filter((age) => sounds(time - 6 * age)) : [];
    plane.draw("comet", point && [tail.map((age) => circle(pointAt(path, time - 6 * age), 4.5 * (1 - age), "spot", { opacity: 0.5 * (1 - age), "stroke-opacity": 0 })), circle(point, 5, "spot")]);
    const place = point ? `${signed(point[0])}, ${signed(point[1])} ` : "";
    fill(now, known && [h("span", { class: "words" }, state.quiet ? "silence" : result.mood[stepAt(time)]), h("span", { class: "caption" }, ` ${place}at ${clock(time)}`)]);
    curves.at(known ? time : null);
  }

  function follow() {
    comet();
    cancelAnimationFrame(frame);
    if (!audio.paused) frame = requestAnimationFrame(() => audio.paused || follow());
  }

  function render() {
    const { file, busy, result, url, error, live, running, csv, behind, warning } = (state = onMicrophone ? microphone.state : song);
    path = result ? pathOf(result) : [];
    [curves.node.hidden, actions.hidden, exports.hidden] = [!result, !url, !(live ? path.length : csv)];
    ratings.setVisible(Boolean(url && result));
    listen.textContent = running ? "■ Stop listening" : "Follow the microphone live";
    listen.classList.toggle("primary", Boolean(running));
    other.textContent = live ? "Back to the song" : "Back to the microphone's curves";
    other.hidden = !(live ? song.file : microphone?.result.time.length);
    const heard = result?.encoders.length > 0 && `${file}, heard by ${result.encoders.join(", ")}`;
    const said = !file ? "Upload a song, record one, or try an example." : busy ? `Listening to ${file}…` : heard || file;
    if (status.textContent !== said) status.textContent = said;
    lag.textContent = behind ? `${behind} s behind: the server is slow` : "";
    plane.draw("path", result && !running && strokes(result).map((points) => trail(points)), result?.turning_points?.map((turn) => circle([turn.valence, turn.arousal], 2.2, "heard")));
    if (result) drawCurves();
    else plane.draw("rated");
    const faults = [error, warning].filter(Boolean);
    if (alerts.textContent !== faults.join("")) fill(alerts, faults.map((text) => h("p", { class: "error" }, text)));
    fill(notes,
      result?.turning_points?.length > 0 && h("div", { class: "row" }, h("span", { class: "caption" }, "Turning points"),
        result.turning_points.map(({ time, change }) => button(`${clock(time)} ${change}`, () => seek(time), { class: "plain" }))),
      result?.coverage && h("p", { class: "caption" }, `The band is set to hold ${percent(result.coverage)} of listeners' mean ratings on Emomusic's clips. On whole songs it holds fewer.`),
      result?.skipped?.map((reason) => h("p", { class: "error" }, `Left out: ${reason}`)));
    comet();
  }

  return {
    node: h("div", { class: "stack track" }, h("div", { class: "row" }, status, lag, h("span", { class: "row push" }, other, listen)), alerts,
      h("div", { class: "split" },
        h("div", { class: "stack" }, plane.node, now, ratings.controls),
        h("div", { class: "stack" }, curves.node, actions, ratings.scores, notes, exports))),
    hide: () => (audio.pause(), microphone?.stop()),
    show(given) {
      if (given.song && given.song !== song.song) {
        microphone?.stop();
        onMicrophone = false;
      }
      song = carriedOver(song, given);
      if ((song.url ?? "") !== (audio.getAttribute("src") ?? "")) audio.setAttribute("src", song.url ?? "");
      ratings.setSong(song);
      render();
    },
  };
}
