// A tracking result as steps of half a second, of which some are silent.
import { pathOf } from "./affect.js";
import { download } from "./dom.js";

export const STEP = 0.5;
const COLUMNS = ["time", "valence", "arousal", "valence_band", "arousal_band"];

/** The curve cut at its silences, as a list of curves. */
export function stretches(curve) {
  if (!curve.silent) return [curve];
  const runs = [];
  for (const [step, silent] of curve.silent.entries()) {
    if (silent) continue;
    if (runs.at(-1)?.stop === step) runs.at(-1).stop++;
    else runs.push({ start: step, stop: step + 1 });
  }
  return runs.map(({ start, stop }) => {
    const columns = COLUMNS.map((name) => [name, curve[name]?.slice(start, stop)]);
    return { ...curve, ...Object.fromEntries(columns), silent: null };
  });
}

/** Rows of time, valence and arousal for the steps that are not silent. */
export const soundingPath = (curve) => pathOf(curve).filter((_, step) => !curve.silent?.[step]);

/** The points on the plane of each stretch. */
export const strokes = (curve) => stretches(curve).map((part) => pathOf(part).map((row) => row.slice(1)));

export function downloadPath(rows, name) {
  const lines = ["time,valence,arousal", ...rows.map((row) => row.join(","))];
  download(new Blob([`${lines.join("\r\n")}\r\n`], { type: "text/csv" }), name);
}
