// What the stage shows of the music: its name, the roll, the path, and what the recognisers heard.
import { colour, inEffect, moods, pointAt, quadrant } from "./affect.js";
import { createCurves } from "./curves.js";
import { clock, fill, h, signed } from "./dom.js";
import { heardMarks, trail } from "./plane.js";
import { createRoll } from "./roll.js";
import { strokes } from "./steps.js";
import { travels } from "./takes.js";

const curveOf = (path, more) => ({ time: path.map((row) => row[0]), valence: path.map((row) => row[1]), arousal: path.map((row) => row[2]), ...more });

function heardText({ heard, deaf, about }) {
  if (!heard) return deaf ? `Not heard back: ${deaf}` : "";
  if (heard.time) return `Solid: ${about ?? "the path asked for"}. Dashed: this piece, as the tracker hears it.`;
  const each = Object.entries(heard.encoders).map(([name, own], i) => `${i + 1} ${name}: ${own.mood}`);
  return `Heard back: ${heard.ensemble.mood} · ${each.join(" · ")}`;
}

export function createDisplay(session, pad, onSeek) {
  const [roll, curves] = [createRoll(onSeek), createCurves()];
  const [title, place, facts] = [h("h2"), h("span"), h("span", { class: "soft push" })];
  const back = h("p", { class: "soft back", "aria-live": "polite" });
  curves.node.hidden = true;
  let shown = [];

  /** What changes only with the take. */
  function showTake(take) {
    const path = take && travels(take) ? take.settings.path : null;
    const heard = take?.heard;
    curves.node.hidden = !path;
    if (path) {
      const tracked = heard?.time ? [{ ...heard, colour: "var(--other-1)", dash: "6 4" }] : [];
      const held = [...path, [take.settings.seconds, ...path.at(-1).slice(1)]];
      curves.show({ curves: [curveOf(held), ...tracked], seconds: take.settings.seconds });
    }
    const heardPath = heard?.time && strokes(heard).map((points) => trail(points, { "stroke-dasharray": "3 2", style: "stroke:var(--other-1);opacity:1" }));
    pad.draw("path", path && trail(path.map((row) => row.slice(1))));
    pad.draw("heard", heardPath || (heard && heardMarks(heard.encoders)));
    back.textContent = take ? heardText(take) : "";
  }

  return {
    nodes: [h("div", { class: "row now" }, title, place, facts), roll.node, curves.node, back],
    update(point, weight) {
      const { live, player } = session;
      const take = live ? null : session.take;
      const effect = inEffect(point, weight);
      fill(title, h("i", { class: "dot", style: `--c:${colour(effect)}` }), moods[quadrant(effect)]);
      place.textContent = `valence ${signed(effect[0])} · arousal ${signed(effect[1])}`;
      const state = [take, take?.heard, take?.deaf];
      if (state.some((part, i) => part !== shown[i])) showTake((shown = state)[0]);
      const time = player.playing ? Math.max(player.time, 0) : null;
      if (live ? time === null : !take) return;
      const [path, start] = live ? [live.path, 0] : [take.settings.path, take.start];
      facts.textContent = [(live?.about ?? take).key, time !== null && clock(time)].filter(Boolean).join(" · ");
      const colourAt = (moment) => (moment <= start && start ? "#8a837c" : colour(pointAt(path, moment - start + 1e-3)));
      roll.show({ notes: time === null ? take.notes : player.notes, time, seconds: session.seconds, colourAt });
      curves.at(time === null ? null : time - start);
    },
  };
}
