// The plane, as in emo/affect.py. A point is [valence, arousal]; a path is rows of [time, valence, arousal].

export const moods = [];
export const colours = [];
export const CENTRES = [[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]];

export const quadrant = ([valence, arousal]) => (arousal >= 0 ? (valence >= 0 ? 0 : 1) : valence >= 0 ? 3 : 2);
export const colour = (point) => colours[quadrant(point)];
export const inEffect = (point, weight) => point.map((value, axis) => weight * CENTRES[quadrant(point)][axis] + (1 - weight) * value);

export function pointAt(path, time) {
  let [low, high] = [0, path.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (path[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  const [before, after] = [path[Math.max(low - 1, 0)], path[Math.min(low, path.length - 1)]];
  const share = before === after ? 0 : (time - before[0]) / (after[0] - before[0]);
  return [1, 2].map((axis) => before[axis] + share * (after[axis] - before[axis]));
}

/** A path in at most 120 even steps of rounded numbers, which fit in a link. */
export function resampled(path, seconds) {
  const steps = Math.min(120, Math.ceil(2 * seconds));
  const round = (value) => Math.round(100 * value) / 100;
  return Array.from({ length: steps + 1 }, (_, step) =>
    [(seconds * step) / steps, ...pointAt(path, (path.at(-1)[0] * step) / steps)].map(round));
}

export const pathOf = ({ time, valence, arousal }) => time.map((at, step) => [at, valence[step], arousal[step]]);
