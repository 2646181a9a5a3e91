// The list of recent takes, and the links that restore them.
import { colour, moods, quadrant } from "./affect.js";
import { button, clock, download, fill, h, signed } from "./dom.js";
import { call } from "./server.js";

const MOST = 12;
const TARGETS = { recognise: "Recognise", track: "Track", a: "Compare, set A", b: "Compare, set B" };

export const travels = ({ settings }) => settings.path.length > 1;
const repeatable = (take) => !take.live && !take.settings.opening;

export function fileName({ name, settings: { model, wgt_q, opening } }) {
  const parts = [name, opening && "continued", model.replace(/\W/g, "_").slice(0, 20), `q${Math.round(100 * wgt_q)}`];
  return parts.filter(Boolean).join("-");
}

/** The settings in the address, if it is a take's link. The server checks the numbers. */
export function linked() {
  if (!location.hash.startsWith("#take=")) return null;
  try {
    const { path, wgt_q, seconds, seed, model } = JSON.parse(decodeURIComponent(location.hash.slice(6)));
    return { path: path.map(([time, valence, arousal]) => [+time, +valence, +arousal]), wgt_q: +wgt_q, seconds: +seconds, seed: +seed, model };
  } catch {
    throw new Error("This link is not whole, so its take cannot be restored.");
  }
}

async function share(take, event) {
  history.replaceState(null, "", `#take=${encodeURIComponent(JSON.stringify(take.settings))}`);
  const source = event.currentTarget;
  source.textContent = "In the address bar";
  await navigator.clipboard?.writeText(location.href).then(() => (source.textContent = "Copied"), () => {});
}

export function createTakes(models, { guarded, watch, onPlay, onContinue, onSend }) {
  const list = h("ol", { class: "takes", "aria-label": "Recent takes" });
  const node = h("section", { class: "wide backstage", hidden: true }, h("h3", {}, "Recent takes"), list);
  const items = new Map();

  function item(take) {
    const { path, wgt_q, seconds, seed, model } = take.settings;
    const point = path.at(-1).slice(1);
    const save = (route, suffix, extra) =>
      guarded(async () => download(await watch(call(route, { played: take.notes, ...extra }).then((reply) => reply.blob())), `${fileName(take)}.${suffix}`));
    const plain = (text, action, more) => button(text, action, { class: "plain", ...more });
    const send = h("select", { "aria-label": "Send to another tab", onchange: () => (onSend(take, send.value), (send.value = "")) },
      h("option", { value: "" }, "Send to…"), Object.entries(TARGETS).map(([value, text]) => h("option", { value }, text)));
    const place = travels(take) ? null : `${signed(point[0])}, ${signed(point[1])}`;
    const facts = [place, `wgt_q ${wgt_q}`, models[model].label, clock(seconds + take.start), take.key, `seed ${seed}`];
    return h("li", { class: "row" },
      plain("▶", () => onPlay(take), { "aria-label": "Play this take" }),
      h("strong", {}, h("i", { class: "dot", style: `--c:${colour(point)}` }), take.title ?? (travels(take) ? "Path" : moods[quadrant(point)])),
      h("span", { class: "soft" }, facts.filter(Boolean).join(" · ")),
      h("span", { class: "row push" },
        plain("MIDI", save("midi", "mid", { signature: take.signature })),
        plain("Audio", save("wav", "wav")),
        plain("Continue", () => onContinue(take), { title: "Go on from this take, in the emotion on the pad" }),
        plain("Link", (event) => share(take, event), !repeatable(take) && { disabled: true, title: "This take cannot be made again from its settings" }),
        send));
  }

  return {
    node,
    add(take) {
      items.set(take, item(take));
      for (const old of [...items.keys()].filter(repeatable).slice(0, -MOST)) items.delete(old);
      fill(list, [...items.values()].reverse());
      node.hidden = false;
    },
    highlight(current) {
      for (const [take, entry] of items) entry.setAttribute("aria-current", take === current);
    },
  };
}
