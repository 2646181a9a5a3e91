// The Compare tab's results.
import { moods } from "./affect.js";
import { outdated, updated } from "./comparing.js";
import { bar, button, fill, h, percent, s, table } from "./dom.js";

const SIDES = { a: "var(--other-1)", b: "var(--other-2)" };
const MOST_LISTED = 6;
const MEANINGS = {
  chance: "Chance is the FAD that two samples of one kind of music would get at these sizes.",
  fad_inf: "FAD-inf is the FAD extrapolated to endless sets.",
  scale_free: "Scale-free is the FAD over its ceiling, from 0 to 1, so that encoders can be compared.",
};
const short = (value) => (value == null ? "–" : String(+value.toPrecision(3)));
const withMood = (name) => `${name} (${moods[name.at(-1) - 1]})`;
const counted = (pair, side) => pair[side] + (pair.counts[side] ? ` (${pair.counts[side]} clip${pair.counts[side] > 1 ? "s" : ""})` : "");

function heatMap(pairs, current, choose) {
  const [rows, columns] = ["a", "b"].map((side) => [...new Set(pairs.map((pair) => pair[side]))]);
  const most = Math.max(...pairs.map((pair) => pair.average)) || 1;
  const cell = (pair) => pair && button(short(pair.average) + (pair.distinguishable ? "*" : ""), () => choose(pair),
    { style: `--heat:${(85 * pair.average) / most}%`, "aria-current": String(pair === current), "aria-label": `${pair.a} and ${pair.b}: ${short(pair.average)}` });
  const cells = rows.map((a) => [a, ...columns.map((b) => cell(pairs.find((pair) => pair.a === a && pair.b === b)))]);
  return h("div", { class: "card heat" }, h("h3", {}, "Average FAD of each pair. A star marks more than chance. Click one for its details."), table(["", ...columns], cells));
}

function encoders(pair) {
  const all = { ...pair.encoders, average: { ...pair, fad: pair.average } };
  const most = Math.max(...Object.values(all).flatMap((own) => [own.fad, own.chance ?? 0])) || 1;
  const figures = Object.entries({ fad: "FAD", chance: "Chance", fad_inf: "FAD-inf", scale_free: "Scale-free" }).filter(([key]) => all.average[key] != null);
  const rows = Object.entries(all).map(([name, own]) => [
    name === "average" ? h("strong", {}, name) : name,
    bar(own.fad / most, null, own.chance == null ? null : own.chance / most),
    ...figures.map(([key]) => short(own[key])),
    own.share == null ? "" : percent(own.share),
  ]);
  return [
    table(["Encoder", pair.chance == null ? "" : "FAD, and | chance", ...figures.map(([, title]) => title), "Share"], rows),
    h("p", { class: "soft hint" }, [...figures.map(([key]) => MEANINGS[key]), "Share is the encoder's part in the average."].filter(Boolean).join(" ")),
  ];
}

function map(pair, play) {
  const reach = (axis) => pair.clips.reduce((most, clip) => Math.max(most, Math.abs(clip[axis])), 1e-9);
  const scale = Math.min(140 / reach("x"), 90 / reach("y"));
  const size = pair.clips.length > 200 ? 2.5 : 5;
  const mark = (clip) => {
    const [x, y] = [clip.x * scale, -clip.y * scale];
    const common = { class: "clip", style: `--c:${SIDES[clip.set]}`, onclick: () => play(clip) };
    const shape = clip.set === "a" ? ["circle", { cx: x, cy: y, r: size }] : ["rect", { x: x - size, y: y - size, width: 2 * size, height: 2 * size }];
    return s(shape[0], { ...shape[1], ...common }, s("title", {}, clip.name));
  };
  return s("svg", { class: "map", viewBox: "-150 -100 300 200", role: "img", "aria-label": "A map of the clips" }, pair.clips.map(mark));
}

function details(pair, play) {
  const sign = (side) => h("span", { style: `color:${SIDES[side]}` }, side === "a" ? "● " : "■ ");
  const adding = pair.clips.slice(0, MOST_LISTED).map((clip) => [
    button([sign(clip.set), clip.name], () => play(clip), { class: "plain", disabled: clip.index === null }), percent(clip.adds), short(clip.score),
  ]);
  return h("div", { class: "card stack" },
    h("h2", {}, `FAD ${short(pair.average)} `, h("span", { class: "caption" }, `between ${counted(pair, "a")} and ${counted(pair, "b")}`)),
    h("p", { class: "verdict" }, pair.verdict),
    encoders(pair),
    pair.clips.length > 0 && h("div", { class: "split" },
      h("div", { class: "stack" }, h("h3", {}, sign("a"), `${pair.a}   `, sign("b"), `${pair.b}. Click a clip to hear it.`), map(pair, play)),
      h("div", { class: "clips stack" }, table(["The clips that add most to the distance", "Adds", "Own distance"], adding),
        h("p", { class: "soft hint" }, "Adds is the clip's part in the distance between the sets. Own distance is that from the clip alone to the other set."))));
}

export function create(_, tell) {
  let state = {};
  const [status, results] = [h("div", { class: "stack", role: "status" }), h("div", { class: "stack results" })];
  const [audio, playing] = [h("audio", { controls: true, onended: () => (player.hidden = true) }), h("span", { class: "soft" })];
  const player = h("div", { class: "card clip-player", hidden: true }, playing, audio);
  const play = ({ index }) => index === null || tell({ index });

  function showResult(result, current = result.pairs[result.first]) {
    const { pairs, nearest, leftOut, downloads } = result;
    fill(results,
      Object.entries(nearest).sort().map(([name, ranks]) => h("h2", {}, `${name} is nearest to ${withMood(ranks[0])} `, h("span", { class: "caption" }, "by the scale-free mean"))),
      pairs.length > 1 && heatMap(pairs, current, (pair) => showResult(result, pair)),
      details(current, play),
      leftOut.slice(0, 20).map((reason) => h("p", { class: "error" }, `Left out: ${reason}`)),
      leftOut.length > 20 && h("p", { class: "error" }, `${leftOut.length - 20} more are left out; fad.json lists them.`),
      h("div", { class: "row" }, Object.entries(downloads).map(([name, href]) => h("a", { class: "button", href, download: name }, `Download ${name}`))));
  }

  function show(news) {
    const before = state;
    const { result, progress, stopped, error, sound } = (state = updated(state, news));
    if (result !== before.result) showResult(result);
    if (sound !== before.sound) {
      [player.hidden, playing.textContent] = [!sound, sound?.name];
      if (sound) (audio.src = sound.url), audio.play().catch(() => {});
      else audio.pause();
    }
    results.classList.toggle("outdated", outdated(state));
    fill(status,
      progress && h("div", { class: "progress" }, bar(progress.share), h("p", { class: "soft" }, `${progress.text}…`)),
      stopped && h("p", {}, "Stopped. What was embedded is kept, so the next run goes on from there."),
      error && h("p", { class: "error", role: "alert" }, error),
      outdated(state) && h("p", { class: "outdated-note" }, "The result below is for earlier files or settings.", !progress && " Press Compare for these."),
      !result && !progress && h("p", { class: "soft" }, "A folder or zip with a folder for each emotion gives every pair. With a reference, each set or folder gets its nearest emotion."));
  }
  return { node: h("div", { class: "stack" }, status, results, player), show, hide: () => audio.pause() };
}
