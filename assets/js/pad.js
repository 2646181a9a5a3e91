// The plane as a control: drag a point, or draw a path.
import { CENTRES, inEffect, quadrant } from "./affect.js";
import { clamp, signed } from "./dom.js";
import { EXTENT, circle, createPlane, square, trail } from "./plane.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_PAUSE = 180; // milliseconds without a key that count as a release
const onGrid = (value) => Math.round(100 * clamp(value, -1, 1)) / 100;

export function createPad({ onMove, onRelease, onPath }) {
  const plane = createPlane("", ["regions", "path", "heard", "point"]);
  const { node } = plane;
  node.setAttribute("role", "application");
  node.setAttribute("tabindex", 0);
  let [point, weight, pointer, stroke, timer] = [[0.5, 0.5], 0.5, null, null, 0];

  const pad = {
    node,
    draw: plane.draw,
    get held() { return pointer !== null || timer !== 0; },
    set drawing(on) { node.classList.toggle("drawing", on); },
    get drawing() { return node.classList.contains("drawing"); },
    show(newPoint, newWeight) {
      [point, weight] = [newPoint, newWeight];
      const effect = inEffect(point, weight);
      plane.draw("regions", CENTRES.map((_, q) => square(q, (1 - weight) * 0.985, { class: q === quadrant(point) ? "region on" : "region" })));
      plane.draw("point", trail([point, effect]), circle(effect, 4, "spot"), circle(point, 8, "handle"));
      node.setAttribute("aria-label", `Emotion pad: valence ${signed(point[0])}, arousal ${signed(point[1])}. Drag it, or use the arrow keys.`);
    },
  };

  function moved(event) {
    if (event.pointerId !== pointer) return;
    const box = node.getBoundingClientRect();
    const to = [(event.clientX - box.left) / box.width - 0.5, 0.5 - (event.clientY - box.top) / box.height].map((v) => onGrid(2 * EXTENT * v));
    if (!stroke) return onMove(to);
    stroke.push(to);
    plane.draw("path", trail(stroke));
    pad.show(to, weight);
  }

  function released(event) {
    if (event.pointerId !== pointer) return;
    const drawn = stroke;
    [pointer, stroke] = [null, null];
    if (drawn) onPath(drawn);
    else onRelease();
  }

  node.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    node.setPointerCapture((pointer = event.pointerId));
    stroke = pad.drawing ? [] : null;
    moved(event);
  });
  node.addEventListener("pointermove", moved);
  node.addEventListener("pointerup", released);
  node.addEventListener("pointercancel", released);
  node.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    clearTimeout(timer);
    timer = setTimeout(() => ((timer = 0), onRelease()), event.repeat ? KEY_PAUSE : 3 * KEY_PAUSE);
    point = point.map((value, axis) => onGrid(value + ARROWS[event.key][axis] * (event.shiftKey ? 0.25 : 0.05)));
    onMove(point);
  });
  return pad;
}
