// The emotion plane that every tab draws on.
import { CENTRES, colour, colours, moods } from "./affect.js";
import { fill, s } from "./dom.js";

const SCALE = 100;
export const EXTENT = 1.12; // the half-width of the picture, in the plane's units
export const xy = ([valence, arousal]) => [SCALE * valence, -SCALE * arousal];

export function square(q, side, attributes) {
  const [x, y] = xy(CENTRES[q]).map((value) => value - (SCALE * side) / 2);
  return s("rect", { x, y, width: SCALE * side, height: SCALE * side, rx: 5, style: `--c:${colours[q]}`, ...attributes });
}

export function circle(point, r, kind, attributes) {
  const [cx, cy] = xy(point);
  return s("circle", { cx, cy, r, class: kind, style: `--c:${colour(point)}`, ...attributes });
}

export const trail = (points, attributes) => s("polyline", { points: points.map(xy).join(" "), class: "trail", ...attributes });

/** A numbered mark for each encoder of a recognition. */
export const heardMarks = (encoders) =>
  Object.entries(encoders).map(([name, { valence, arousal }], index) => {
    const [x, y] = xy([valence, arousal]);
    return s("g", {}, s("title", {}, name), circle([valence, arousal], 4.2, "heard"), s("text", { x, y, class: "number" }, index + 1));
  });

/** `draw(layer, ...shapes)` replaces what one of the named layers holds. */
export function createPlane(label, layerNames) {
  const layers = Object.fromEntries(layerNames.map((name) => [name, s("g", { "data-layer": name })]));
  const edge = SCALE * EXTENT;
  const node = s("svg", { class: "plane", viewBox: `${-edge} ${-edge} ${2 * edge} ${2 * edge}`, role: "img", "aria-label": label },
    CENTRES.map(([valence, arousal], q) => [
      square(q, 0.985, { class: "quadrant" }),
      s("text", { class: "mood", x: 186 * valence, y: 4 - 176 * arousal, style: `--c:${colours[q]};text-anchor:${valence > 0 ? "end" : "start"}` }, moods[q]),
    ]),
    s("text", { y: 109 }, "negative  ←  valence  →  positive"),
    s("text", { y: -104, transform: "rotate(-90)" }, "still  ←  arousal  →  lively"),
    Object.values(layers));
  return { node, draw: (layer, ...shapes) => fill(layers[layer], shapes) };
}
