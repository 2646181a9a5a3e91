// Valence and arousal over time, in two lanes under one playhead.
import { colour } from "./affect.js";
import { clamp, clock, fill, h, s } from "./dom.js";
import { stretches } from "./steps.js";

const line = (xs, ys) => xs.map((x, i) => `${x},${(-ys[i]).toFixed(3)}`).join(" ");
const area = (xs, upper, lower) => `M${line(xs, upper)} ${line(xs.toReversed(), lower.toReversed())}Z`;

function shapes(curve, axis) {
  const [values, band] = [curve[axis], curve[`${axis}_band`]];
  const style = curve.colour && `--c:${curve.colour}`;
  const edge = (sign) => values.map((value, i) => value + sign * band[i]);
  return values.length > 0 && [
    band && !curve.colour && s("path", { class: "band", d: area(curve.time, edge(1), edge(-1)) }),
    s("path", { d: `M${line(curve.time, values)}h0`, style, "stroke-dasharray": curve.dash }),
  ];
}

/** A strip in the colour of the quadrant at each time. */
function ribbon({ time, valence, arousal, silent }, from, span) {
  const tints = time.map((_, i) => (silent?.[i] ? "var(--line)" : colour([valence[i], arousal[i]])));
  const at = (moment) => `${((100 * (moment - from)) / span).toFixed(2)}%`;
  const stops = tints.flatMap((tint, i) => (tint === tints[i + 1] ? [] : `${tint} 0 ${at(time[i + 1] ?? time[i] + 0.5)}`));
  return h("div", { class: "ribbon", style: `background:linear-gradient(90deg,${[...stops, "var(--line) 0"]})` });
}

export function createCurves(onSeek) {
  const playhead = h("div", { class: "playhead", hidden: true });
  const node = h("div", { class: "curves" });
  let [start, span] = [0, 1];
  node.addEventListener("click", (event) => {
    const box = node.getBoundingClientRect();
    onSeek?.(start + span * clamp((event.clientX - box.left) / box.width, 0, 1));
  });
  return {
    node,
    /** The first curve is the main one. The others have a `colour`, and perhaps a `dash`. A lane spans ±`reach`. */
    show({ curves, seconds, from = 0, peaks, turns = [], reach = 1 }) {
      [start, span] = [from, seconds - from];
      const wave = peaks && area(peaks.map((_, i) => (seconds * i) / (peaks.length - 1)), ...[1, -1].map((side) => peaks.map((peak) => side * reach * peak)));
      const lane = (axis) => [
        h("span", { class: "caption" }, `${axis}, ±${reach}`),
        s("svg", { viewBox: `${from} ${-reach} ${span} ${2 * reach}`, preserveAspectRatio: "none", role: "img", "aria-label": `${axis} over time` },
          wave && s("path", { class: "wave", d: wave }),
          s("path", { class: "rule", d: `M${from},0H${seconds}` }),
          turns.map(({ time }) => s("path", { class: "turn", d: `M${time},-1V1` })),
          curves.toReversed().flatMap(stretches).map((curve) => shapes(curve, axis))),
      ];
      const ticks = h("div", { class: "ticks" }, [0, 1, 2, 3, 4].map((i) => h("span", {}, clock(from + (span * i) / 4))));
      fill(node, lane("valence"), lane("arousal"), ribbon(curves[0], from, span), ticks, playhead);
    },
    at(time) {
      playhead.hidden = time === null;
      playhead.style.left = `${100 * clamp((time - start) / span, 0, 1)}%`;
    },
  };
}
