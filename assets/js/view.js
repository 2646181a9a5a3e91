// Mounts a view in a shadow root, where Gradio's styles and re-rendering do not reach.
import { h } from "./dom.js";
import { moods, colours } from "./affect.js";

export async function mount(name, config, element, props, watch, tell, upload) {
  moods.splice(0, 4, ...config.moods);
  colours.splice(0, 4, ...config.colours);
  colours.forEach((colour, q) => document.documentElement.style.setProperty(`--q${q + 1}`, colour));
  const root = element.shadowRoot ?? element.attachShadow({ mode: "open" });
  const sheets = ["views", "stage"].map((sheet) => h("link", { rel: "stylesheet", href: new URL(`../${sheet}.css`, import.meta.url) }));
  const styled = sheets.map((sheet) => new Promise((done) => (sheet.onload = sheet.onerror = done)));
  root.replaceChildren(...sheets);
  const [module] = await Promise.all([import(`./${name}.js`), ...styled]);
  const view = module.create(config, tell, upload);
  root.append(view.node);
  // A tab that is put away has no width.
  new ResizeObserver(() => view.node.offsetWidth || view.hide?.()).observe(view.node);
  const show = () => view.show?.(JSON.parse(JSON.stringify(props.value || {})));
  watch("value", show);
  show();
}
