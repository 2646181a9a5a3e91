// The Generate tab: the controls, and what each asks of the session.
import { CENTRES, pointAt, resampled } from "./affect.js";
import { createDisplay } from "./display.js";
import { button, clamp, h } from "./dom.js";
import { createPad } from "./pad.js";
import { ask } from "./server.js";
import { Session } from "./session.js";
import { createTakes, fileName, linked, travels } from "./takes.js";

const CONDITIONINGS = ["piano", "midiemo", "emogen"];
const KEYS = "Space: play or stop  ·  1–4: quadrants  ·  5–7: paths  ·  N: new piece  ·  [ ]: wgt_q  ·  Esc: leave";

export function create(config, tell) {
  const { models, limits, arcs } = config;
  let point = [0.6, 0.6];
  let frame = 0;
  let following = null; // the settings whose path moves the ring

  const fault = h("p", { class: "error", role: "alert", title: "Click to dismiss", onclick: () => (fault.textContent = "") });
  const slow = h("p", { class: "slow", role: "status" });
  const onSlow = (overdue) => (slow.textContent = overdue ? "Waiting for the server…" : "");
  const report = (error) => (fault.textContent = error.message);
  const guarded = (action) => async (...given) => {
    fault.textContent = "";
    try {
      await action(...given);
    } catch (error) {
      report(error);
    }
  };

  const session = new Session(config, { onChange: redraw, onFault: report, onSlow, onTake: (take) => takes.add(take) });
  const weight = h("input", { type: "range", id: "weight", min: 0, max: 1, step: 0.05, value: 0.5, oninput: moved, onchange: released });
  const weightText = h("span");
  const model = h("select", { onchange: guarded(changeModel) }, Object.entries(models).map(([value, { label }]) => h("option", { value }, label)));
  const seconds = h("input", { type: "number", min: limits.least, max: limits.most, step: 5, value: 30 });
  const seed = h("input", { type: "number", min: 0, max: limits.seed, placeholder: "random" });
  const upload = h("input", { type: "file", hidden: true, "aria-label": "A MIDI opening", onchange: guarded(continueFile) });
  const play = button("", guarded(toggle), { class: "primary" });
  const draw = button("Draw a path", () => setDrawing(!pad.drawing), { "aria-pressed": "false" });
  const present = button("Present", () => setPresenting(!node.classList.contains("present")), { class: "push" });
  const pad = createPad({ onMove: (to) => ((point = to), moved()), onRelease: released, onPath: guarded(drawn) });
  const display = createDisplay(session, pad, guarded((time) => session.live || session.take.partial || (restore(session.take.settings), session.play(session.take, time))));
  const takes = createTakes(models, {
    guarded,
    watch: session.watch,
    onPlay: guarded((take) => (restore(take.settings), session.play(take))),
    onContinue: guarded((take) => continueFrom(take.live ? take.notes : take.notes.filter(([start]) => start < take.notes.at(-1)[0]))),
    onSend: (take, to) => tell({ to, name: fileName(take), played: take.notes }),
  });

  const node = h("div", { class: "stage" },
    h("div", { class: "notices" }, fault, slow),
    h("div", { class: "stack" }, pad.node,
      h("div", { class: "weight" }, h("label", { for: "weight" }, h("strong", {}, "wgt_q")), weight, weightText,
        h("span", { class: "caption" }, "0 follows the ring exactly. 1 plays the centre of its quadrant."))),
    h("div", { class: "stack" }, display.nodes,
      h("div", { class: "row transport" }, play, button("New piece", guarded(() => piece())), draw, present)),
    h("div", { class: "row wide settings backstage" },
      h("label", {}, "Model", model), h("label", {}, "Seconds", seconds), h("label", {}, "Seed", seed),
      button("Continue a MIDI file", () => upload.click()), upload,
      h("span", { class: "row" }, h("span", { class: "caption" }, "Paths"), Object.keys(arcs).map((name) => button(name, guarded(() => travel(arcs[name], name))))),
      h("span", { class: "row" }, h("span", { class: "caption" }, "One seed"),
        button("at wgt_q 0, 0.5, 1", guarded(() => vary("wgt_q", [0, 0.5, 1]))),
        button("under each conditioning", guarded(() => vary("model", CONDITIONINGS.filter((name) => name in models)))))),
    takes.node,
    h("p", { class: "keys wide soft" }, KEYS));

  function settings(more) {
    const chosen = seed.value === "" ? Math.floor(Math.random() * 1e6) : +seed.value;
    return { path: [[0, ...point]], wgt_q: +weight.value, seconds: +seconds.value, seed: chosen, model: model.value, ...more };
  }

  function restore(given) {
    [weight.value, model.value] = [given.wgt_q, given.model];
    [point, following] = [given.path[0].slice(1), given];
    redraw();
  }

  function redraw() {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      const { take, live, player } = session;
      if (!live && player.playing && take?.settings === following && travels(take)) point = pointAt(take.settings.path, player.time - take.start);
      const pull = { paper: +weight.value, emogen: 1 }[models[model.value]?.conditioning] ?? 0; // the baselines have no wgt_q
      if (!(pad.drawing && pad.held)) pad.show(point, pull);
      weightText.textContent = (+weight.value).toFixed(2);
      weight.disabled = models[model.value]?.conditioning !== "paper";
      play.textContent = live || player.playing ? "■ Stop" : session.cued ? "▶ Play this take" : "▶ Play live";
      takes.highlight(live ? null : take);
      display.update(point, pull);
    });
  }

  function moved() {
    following = null;
    session.live?.steer(point, +weight.value);
    redraw();
  }

  function released() {
    if (!session.live) guarded(piece)();
  }

  function piece(more, options) {
    return session.compose((following = settings(more)), options);
  }

  function toggle() {
    if (session.cued) return restore(session.take.settings), session.play(session.take);
    return session.live || session.player.playing ? session.stop() : session.goLive(settings(), point);
  }

  function changeModel() {
    redraw();
    return session.live ? session.goLive(settings(), point) : session.load(model.value);
  }

  /** A path is followed exactly, so `wgt_q` goes to 0. */
  function travel(path, title, length = +seconds.value, about) {
    weight.value = 0;
    const within = clamp(length, limits.least, limits.most);
    return piece({ path: resampled(path, within), seconds: within }, { about: { title, about } });
  }

  function drawn(points) {
    setDrawing(false);
    let way = 0;
    const step = (to, i) => (way += Math.hypot(...to.map((value, axis) => value - points[Math.max(i - 1, 0)][axis])));
    return travel(points.map((to, i) => [step(to, i), ...to]), "Drawn path");
  }

  function setDrawing(on) {
    pad.drawing = on;
    draw.setAttribute("aria-pressed", on);
  }

  function vary(key, values) {
    const common = settings(seed.value === "" && session.take ? { seed: session.take.seed } : {});
    const [first, ...others] = values.map((value) => ({ ...common, [key]: value }));
    restore(first);
    return session.compose(first, { others });
  }

  function continueFrom(opening) {
    return piece({ opening }, { about: { title: "Continued" } });
  }

  async function continueFile() {
    const [file] = upload.files;
    if (!file) return;
    const reading = session.watch(ask("opening", file));
    await continueFrom(await reading.finally(() => (upload.value = "")));
  }

  function setPresenting(on) {
    node.classList.toggle("present", on);
    present.textContent = on ? "Leave" : "Present";
    if (on) node.requestFullscreen?.().catch(() => {}); // where it is refused, the view still fills the window
    else if (document.fullscreenElement) document.exitFullscreen();
    pad.node.focus({ focusVisible: false });
  }

  const jump = (to) => ((point = to), moved(), released());
  const nudge = (by) => ((weight.value = +weight.value + by), moved(), released());
  const keys = {
    " ": toggle,
    n: () => piece(),
    "[": () => nudge(-0.25),
    "]": () => nudge(0.25),
    escape: () => setPresenting(false),
    ...Object.fromEntries(CENTRES.map((centre, q) => [q + 1, () => jump(centre.map((value) => 1.6 * value))])),
    ...Object.fromEntries(Object.keys(arcs).map((name, i) => [i + 5, () => travel(arcs[name], name)])),
  };
  addEventListener("keydown", (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || !node.classList.contains("present") || event.ctrlKey || event.metaKey || event.repeat) return;
    event.preventDefault();
    guarded(action)();
  });
  document.addEventListener("fullscreenchange", () => document.fullscreenElement || setPresenting(false));
  addEventListener("pagehide", () => session.stop());
  addEventListener("emo:follow", guarded(({ detail: { path, file } }) => travel(path, `After ${file}`, path.at(-1)[0], file)));

  const open = guarded(async () => {
    const given = linked();
    if (!given) return session.load(model.value);
    await session.load(given.model);
    restore(given);
    seconds.value = given.seconds;
    await session.compose(given, { silent: true });
  });
  addEventListener("hashchange", open);
  open();
  redraw();
  return { node, hide: () => session.stop() };
}
