// The Recognise tab's results.
import { colour, colours, moods } from "./affect.js";
import { bar, fill, h, percent, s, signed, table } from "./dom.js";
import { circle, createPlane, heardMarks, xy } from "./plane.js";
import { carriedOver } from "./song.js";

const pointOf = ({ valence, arousal }) => [valence, arousal];
const mood = (own) => [h("i", { class: "dot", style: `--c:${colour(pointOf(own))}` }), h("span", { class: "words" }, own.mood)];

function region(ensemble) {
  const { major, minor, angle } = ensemble.region;
  const transform = `translate(${xy(pointOf(ensemble))}) rotate(${-angle})`;
  return s("ellipse", { rx: 100 * major, ry: 100 * minor, transform, class: "region on", style: `--c:${colour(pointOf(ensemble))}` });
}

const shares = (title, names, values, tints = []) =>
  h("div", {}, h("h3", {}, title), h("div", { class: "shares" }, values.map((value, i) => [h("span", {}, names[i]), bar(value, tints[i]), h("span", {}, percent(value))])));

function row(name, own) {
  const { valence_r2, arousal_r2, weighted_accuracy } = own.accuracy ?? {};
  const measured = own.accuracy ? [`${valence_r2.toFixed(2)}\u00a0/\u00a0${arousal_r2.toFixed(2)}`, percent(weighted_accuracy)] : ["", ""];
  const brief = own.hears && h("div", { class: "caption" }, `hears only ${own.hears} s of the clip`);
  return [[name, h("div", { class: "name soft hint" }, mood(own)), brief], signed(own.valence), signed(own.arousal), ...measured];
}

function details({ ensemble, encoders, skipped }) {
  const heard = Object.entries(encoders);
  const agreeing = heard.filter(([, own]) => own.quadrant === ensemble.quadrant).length;
  const sources = new Set(heard.map(([, { accuracy }]) => accuracy && `${accuracy.clips} clips (${accuracy.on})`).filter(Boolean));
  return [
    h("h2", { class: "verdict-mood" }, mood(ensemble)),
    h("p", {}, `${agreeing} of ${heard.length} encoders place it in the ensemble's quadrant. They lie ${ensemble.disagreement.toFixed(2)} from their mean. `,
      `The ellipse holds the listeners' rating for ${percent(ensemble.region.share)} of clips.`),
    table(["Encoder and mood", "Valence", "Arousal", "R² V / A", "Quadrants right"],
      [row(h("strong", {}, "● ensemble"), ensemble), ...heard.map(([name, own], i) => row(h("span", { class: "name" }, `${i + 1} ${name}`), own))]),
    h("p", { class: "caption" }, `Accuracy is measured on ${[...sources].join(" and ")}.`),
    h("div", { class: "halves" },
      shares("Quadrants", moods, Object.values(ensemble.probabilities), colours),
      ensemble.clusters && shares("MIREX mood clusters", Object.keys(ensemble.clusters), Object.values(ensemble.clusters))),
    Object.values(skipped).map((reason) => h("p", { class: "error" }, `Left out: ${reason}`)),
  ];
}

export function create() {
  let state = {};
  const plane = createPlane("Where each encoder hears the music", ["marks"]);
  const [audio, text] = [h("audio", { controls: true, hidden: true }), h("div", { class: "stack", "aria-live": "polite" })];
  return {
    node: h("div", { class: "split" }, h("div", { class: "stack" }, plane.node, audio), text),
    hide: () => audio.pause(),
    show(given) {
      const { file, busy, result, url, error } = (state = carriedOver(state, given));
      if ((url ?? "") !== (audio.getAttribute("src") ?? "")) audio.setAttribute("src", url ?? "");
      audio.hidden = !url;
      plane.draw("marks", result && [region(result.ensemble), circle(pointOf(result.ensemble), 6, "spot"), heardMarks(result.encoders)]);
      const status = !file ? "Upload a song, record one, or try an example." : busy ? `Listening to ${file}…` : file;
      fill(text, h("p", { class: "soft status" }, status), error && h("p", { class: "error", role: "alert" }, error), result && details(result));
    },
  };
}
