// The Track tab's results: curves and a comet, locked to playback.
import { moods, pathOf, pointAt, quadrant } from "./affect.js";
import { createCurves } from "./curves.js";
import { button, clock, download, fill, h, percent, signed } from "./dom.js";
import { circle, createPlane, trail } from "./plane.js";

const BASELINES = {
  smoothed: { label: "Smoothed regression", colour: "var(--other-1)" },
  kalman: { label: "Kalman filter", colour: "var(--other-2)" },
  linear: { label: "Linear regression", colour: "var(--other-1)", dash: "2 3" },
  svr: { label: "SVR", colour: "var(--other-2)", dash: "2 3" },
};
const TAIL = Array.from({ length: 24 }, (_, i) => (23 - i) / 24); // the comet's dots, as shares of 6 s ago
const LIVE_SECONDS = 60;

export function create(_, tell) {
  let [state, path, frame] = [{}, [], 0];
  const audio = h("audio", { controls: true, onplay: follow, onseeked: follow });
  const seek = (time) => state.url && (audio.currentTime = time);
  const [plane, curves] = [createPlane("The song's path on the plane", ["path", "comet"]), createCurves(seek)];
  const [status, now, notes] = [h("p", { class: "soft status", "aria-live": "polite" }), h("h2"), h("div", { class: "stack" })];
  const boxes = Object.keys(BASELINES).map((value) => h("input", { type: "checkbox", value, onchange: drawCurves }));
  const actions = h("div", { class: "stack" }, audio,
    h("div", { class: "row" }, h("span", { class: "caption" }, "Lay over"),
      boxes.map((box) => h("label", {}, box, h("span", { style: `color:${BASELINES[box.value].colour}` }, BASELINES[box.value].dash ? "┄" : "━"), BASELINES[box.value].label))));
  const exports = h("div", { class: "row" },
    button("Compose a piece with this arc", compose, { class: "primary" }),
    button("Download CSV", () => download(new Blob([state.csv], { type: "text/csv" }), `${state.file}.csv`)));

  function compose() {
    dispatchEvent(new CustomEvent("emo:follow", { detail: { path, file: state.file } }));
    tell({});
  }

  function drawCurves() {
    const { result, peaks, live } = state;
    const laid = boxes.filter((box) => box.checked && result.baselines?.[box.value]);
    const others = laid.map(({ value }) => ({ ...result.baselines[value], ...BASELINES[value], time: result.time }));
    const seconds = live ? Math.max(result.seconds, LIVE_SECONDS) : result.seconds;
    const farthest = path.reduce((most, [, valence, arousal]) => Math.max(most, Math.abs(valence), Math.abs(arousal)), 0);
    const reach = [0.5, 0.75].find((edge) => farthest + 0.15 < edge) ?? 1;
    curves.show({ curves: [result, ...others], seconds, reach, from: live ? seconds - LIVE_SECONDS : 0, peaks, turns: result.turning_points });
  }

  function comet() {
    const time = state.live ? state.result.seconds : audio.currentTime;
    const point = path.length && pointAt(path, time);
    plane.draw("comet", point && [TAIL.map((age) => circle(pointAt(path, time - 6 * age), 4.5 * (1 - age), "spot", { opacity: 0.5 * (1 - age), "stroke-opacity": 0 })), circle(point, 5, "spot")]);
    fill(now, point ? [moods[quadrant(point)], h("span", { class: "caption" }, `  ${signed(point[0])}, ${signed(point[1])} at ${clock(time)}`)] : null);
    curves.at(point ? time : null);
  }

  function follow() {
    comet();
    cancelAnimationFrame(frame);
    if (!audio.paused) frame = requestAnimationFrame(() => audio.paused || follow());
  }

  return {
    node: h("div", { class: "stack" }, status,
      h("div", { class: "split" }, h("div", { class: "stack" }, plane.node, now), h("div", { class: "stack" }, curves.node, actions, notes, exports))),
    hide: () => audio.pause(),
    show(given) {
      const { file, busy, result, url, error, live, csv } = (state = given);
      if ((url ?? "") !== (audio.getAttribute("src") ?? "")) audio.setAttribute("src", url ?? "");
      path = result ? pathOf(result) : [];
      [curves.node.hidden, actions.hidden, exports.hidden] = [!result, !url, !csv];
      const heard = result && `${file}, heard by ${result.encoders.join(", ")}${live && result.silent ? " (silent now)" : ""}`;
      status.textContent = !file ? "Upload a song, record one, or try an example." : busy ? `Listening to ${file}…` : heard || file;
      plane.draw("path", !live && trail(path.map((row) => row.slice(1))), result?.turning_points?.map((turn) => circle([turn.valence, turn.arousal], 2.2, "heard")));
      if (result) drawCurves();
      fill(notes,
        error && h("p", { class: "error", role: "alert" }, error),
        result?.turning_points?.length > 0 && h("div", { class: "row" }, h("span", { class: "caption" }, "Turning points"),
          result.turning_points.map(({ time, change }) => button(`${clock(time)} ${change}`, () => seek(time), { class: "plain" }))),
        result?.coverage && h("p", { class: "caption" }, `The band is set to hold ${percent(result.coverage)} of listeners' mean ratings on Emomusic's clips. On whole songs it holds fewer.`),
        result?.skipped?.map((reason) => h("p", { class: "error" }, `Left out: ${reason}`)));
      comet();
    },
  };
}
