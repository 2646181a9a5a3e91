// The piano roll. Each note takes the colour of the emotion that was asked for when it began.
import { h } from "./dom.js";
import { DRUMS } from "./sampler.js";

const [LOWEST, HIGHEST] = [22, 104];
const GREY = "#8a837c";

export function createRoll(onSeek) {
  const canvas = h("canvas", { role: "img", "aria-label": "Piano roll" });
  const hint = h("p", { class: "soft" }, "Drag the point and let go to hear a piece.", h("br"), "Or press Play live, and steer the music as it goes.");
  const node = h("div", { class: "roll" }, canvas, hint);
  const pen = canvas.getContext("2d");
  let scene = null;
  let [left, span] = [0, 1];

  function paint() {
    const { notes, time, seconds, colourAt } = scene;
    const [width, height] = [node.clientWidth, node.clientHeight];
    const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (String(size) !== String([canvas.width, canvas.height])) [canvas.width, canvas.height] = size;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const endless = seconds === Infinity;
    span = endless ? 14 : Math.min(seconds, width / 18);
    left = endless ? time - 0.8 * span : Math.max(0, Math.min((time ?? 0) - 0.4 * span, seconds - span));
    const [perSecond, row] = [width / span, height / (HIGHEST - LOWEST)];
    const ink = getComputedStyle(node).color;
    [pen.fillStyle, pen.globalAlpha] = [ink, 0.07];
    for (let c = 24; c < HIGHEST; c += 12) pen.fillRect(0, (HIGHEST - c + 1) * row, width, 1);
    for (const [start, length, pitch, velocity, program] of notes) {
      if (start > left + span) break;
      if (start + length < left) continue;
      const drum = program === DRUMS;
      const [x, y] = [(start - left) * perSecond, (HIGHEST - (drum ? LOWEST + 1 + (pitch % 5) : pitch)) * row];
      const [long, thick] = [drum ? 2 : Math.max(length * perSecond - 1, 2), Math.max(row, 2.5)];
      const age = time === null ? Infinity : time - start;
      const strength = (0.35 + 0.65 * Math.min(velocity / 100, 1)) * (age < 0 ? 0.55 : 1);
      pen.fillStyle = drum ? GREY : colourAt(start);
      pen.globalAlpha = 0.4 * strength;
      pen.fillRect(x, y, long, thick);
      pen.globalAlpha = strength;
      pen.fillRect(x, y, Math.min(long, 0.18 * perSecond), thick);
      if (age >= 0 && age < 0.4 && !drum) {
        pen.globalAlpha = 1 - age / 0.4;
        pen.beginPath();
        pen.arc(x + 1, y + thick / 2, thick * (0.9 + 2.5 * age), 0, 2 * Math.PI);
        pen.fill();
      }
    }
    [pen.fillStyle, pen.globalAlpha] = [ink, 0.9];
    if (time !== null) pen.fillRect((time - left) * perSecond - 1, 0, 2, height);
  }

  new ResizeObserver(() => scene && paint()).observe(node);
  canvas.addEventListener("click", (event) => scene && onSeek(left + (span * event.offsetX) / node.clientWidth));
  return {
    node,
    /** `time` is null while nothing plays, and `seconds` is Infinity for a piece without end. */
    show(newScene) {
      [scene, hint.hidden] = [newScene, true];
      paint();
    },
  };
}
