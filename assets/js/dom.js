// Elements from code. Text only ever becomes a text node, so a file's name cannot become markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** Replaces a node's children. Those that are false, null or undefined are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const h = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const s = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const button = (text, onclick, attributes) => h("button", { type: "button", onclick, ...attributes }, text);

export const table = (header, rows) =>
  h("div", { class: "scroll" },
    h("table", {}, h("tr", {}, header.map((text) => h("th", {}, text))), rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell))))));

/** A bar filled to `share`, with an optional mark. */
export const bar = (share, colour, mark) =>
  h("div", { class: "bar", style: colour && `--c:${colour}` },
    h("i", { style: `width:${100 * share}%` }), mark != null && h("b", { style: `left:${100 * mark}%` }));

export function download(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const signed = (value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
export const sleep = (seconds) => new Promise((done) => setTimeout(done, 1000 * seconds));
