// Rating on the plane while a song plays. A pointer rates while it is down; the arrow keys, until Escape or a pause.
import { clamp } from "./dom.js";
import { circle, EXTENT } from "./plane.js";
import { STEP } from "./steps.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const SAMPLE_MILLISECONDS = 50;
const onGrid = (value) => Math.round(100 * clamp(value, -1, 1)) / 100;

/** Calls `onRate(step, point)` for each step that playback reaches while the ring is held, and then `onRelease`. */
export function createRater(plane, audio, { onRate, onRelease }) {
  const { node } = plane;
  let enabled = false;
  let point = [0, 0];
  let pointer = null;
  let timer = null; // runs while the ring is held
  let ahead = null; // the step that playback was coming to at the last sample

  function sample() {
    if (audio.paused || audio.seeking) return;
    const passed = Math.floor(audio.currentTime / STEP);
    for (let step = ahead ?? passed; step <= passed + 1; step++) onRate(step, point);
    ahead = passed + 1;
  }

  function hold(to) {
    point = to.map(onGrid);
    timer ??= setInterval(sample, SAMPLE_MILLISECONDS);
    plane.draw("rater", circle(point, 8, "handle"));
    sample();
  }

  function release() {
    if (timer === null) return;
    clearInterval(timer);
    [timer, pointer, ahead] = [null, null, null];
    plane.draw("rater");
    onRelease();
  }

  function drag(event) {
    if (event.pointerId !== pointer) return;
    const box = node.getBoundingClientRect();
    const across = (event.clientX - box.left) / box.width - 0.5;
    const up = 0.5 - (event.clientY - box.top) / box.height;
    hold([2 * EXTENT * across, 2 * EXTENT * up]);
  }

  /** On a phone, the plane takes a drag only while the song plays. At other times it scrolls the page. */
  const showReady = () => node.classList.toggle("rating", enabled && !audio.paused);

  node.addEventListener("pointerdown", (event) => {
    if (!enabled || event.button || audio.paused) return;
    pointer = event.pointerId;
    node.setPointerCapture(pointer);
    drag(event);
  });
  node.addEventListener("pointermove", drag);
  node.addEventListener("lostpointercapture", (event) => event.pointerId === pointer && release());
  node.addEventListener("blur", release);
  node.addEventListener("keydown", (event) => {
    if (event.key === "Escape") release();
    if (!enabled || audio.paused || !Object.hasOwn(ARROWS, event.key)) return;
    event.preventDefault();
    const stride = event.shiftKey ? 0.25 : 0.05;
    hold(point.map((value, axis) => value + stride * ARROWS[event.key][axis]));
  });
  audio.addEventListener("seeking", () => {
    ahead = null;
  });
  for (const kind of ["play", "pause", "emptied"]) audio.addEventListener(kind, showReady);
  audio.addEventListener("pause", release);

  return {
    release,
    enable(on) {
      enabled = on;
      node.setAttribute("role", on ? "application" : "img");
      if (on) node.setAttribute("tabindex", 0);
      else node.removeAttribute("tabindex");
      if (!on) release();
      showReady();
    },
  };
}
