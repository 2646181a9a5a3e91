// A piece without end. It keeps a few seconds ahead, and makes them again whenever the emotion moves.
import { pointAt } from "./affect.js";
import { retried } from "./patience.js";
import { ask } from "./server.js";

const AHEAD = 3;
const CONTEXT = 240; // notes that the model is shown
const KEEP = 590; // seconds of the past that stay for the take
const JUMP = 0.5; // a move this long does not wait for a slow pulse's next note
const PACE = 220; // the least milliseconds between turns

export class Live {
  path = []; // what was asked, as rows of time, valence, arousal
  #wanted = new AbortController();
  #turns = 0;
  #busy = true; // until it has begun
  #moved = false;
  #turnedAt = 0;
  #delay = 0.1; // how long a reply takes
  #stretch = 0;

  constructor(player, { model, seed, wgt_q }, point, { listener, watch, onFault }) {
    Object.assign(this, { player, model, seed, wgt_q, point, listener, watch, onFault, about: null });
  }

  get running() {
    return !this.#wanted.signal.aborted;
  }

  steer(point, wgt_q) {
    if (String([point, wgt_q]) === String([this.point, this.wgt_q])) return;
    Object.assign(this, { point, wgt_q });
    this.#moved = true;
    this.tick();
  }

  async tick() {
    const { player } = this;
    const turning = this.#moved && performance.now() - this.#turnedAt > PACE;
    if (this.#busy || !this.running || !(turning || player.frontier - player.time < AHEAD)) return;
    await this.#alone(() => (turning ? this.#turn() : this.#extend()));
  }

  async #alone(step) {
    this.#busy = true;
    try {
      await this.watch(step());
    } catch (error) {
      if (this.running) this.onFault(error);
    } finally {
      this.#busy = false;
    }
  }

  /** Starts once the `sounds` have loaded, from wherever the point is by then. */
  begin(sounds) {
    return this.#alone(async () => {
      await sounds;
      [this.path, this.#moved] = [[[0, ...this.point]], false];
      const notes = await this.#pull(0, Infinity);
      if (this.running) this.player.start(notes, this.#stretch);
    });
  }

  async #extend() {
    const from = this.player.frontier;
    const notes = await this.#pull(from, Infinity);
    if (!this.running) return;
    const past = this.player.time - KEEP;
    this.path = this.path.filter((_, row) => !(this.path[row + 1]?.[0] < past));
    this.player.replace(from, notes, from + this.#stretch);
    this.player.forget(past);
  }

  async #turn() {
    const { player, point } = this;
    [this.#moved, this.#turnedAt] = [false, performance.now()];
    const soonest = Math.max(player.time + 1.3 * this.#delay + 0.06, this.path.at(-1)[0], 0.1);
    const from = Math.min(soonest, player.frontier);
    const before = pointAt(this.path, from);
    const jump = Math.hypot(...pointAt(this.path, from - 0.6).map((value, axis) => value - point[axis])) > JUMP;
    this.path.push([from, ...before], [from, ...point]);
    const notes = await this.#pull(from, jump ? from + 0.2 : Infinity);
    if (!this.running) return;
    const earliest = Math.max(from, player.time);
    player.replace(from, notes, from + this.#stretch);
    player.mark("turn", earliest, point);
  }

  /** The notes from `from` on, of which the first begins by `latest`. The server sees times from a recent origin. */
  async #pull(from, latest) {
    const played = this.about ? this.player.notes.filter(([start]) => start < from).slice(-CONTEXT) : [];
    const origin = played[0]?.[0] ?? 0;
    const shifted = (rows) => rows.map(([time, ...rest]) => [time - origin, ...rest]);
    const path = shifted([[origin, ...pointAt(this.path, origin)], ...this.path.filter(([time]) => time > origin)]);
    const { model, seed, wgt_q } = this;
    const resume = [from - origin, Math.min(latest, from + 10) - origin];
    const asked = performance.now();
    const request = { listener: this.listener, model, seed, wgt_q, path, played: shifted(played), turn: this.#turns++, resume };
    const { notes, stretch, ...about } = await retried((signal) => ask("live", request, signal), this.#wanted.signal);
    this.#stretch = stretch;
    this.#delay = 0.7 * this.#delay + 0.3 * Math.min((performance.now() - asked) / 1000, 1);
    this.about = about;
    return notes.map(([start, ...rest]) => [Math.max(start + origin, from), ...rest]);
  }

  /** Ends it, and returns what was played as a take. */
  stop() {
    this.#wanted.abort();
    const played = this.about && this.player.playing ? this.player.notes.filter(([start]) => start < this.player.time) : [];
    if (!played.length) return null;
    const origin = played[0][0];
    const shifted = (rows) => rows.map(([time, ...rest]) => [Math.max(time - origin, 0), ...rest]);
    const { model, seed, wgt_q } = this;
    const settings = { model, seed, wgt_q, path: shifted(this.path), seconds: this.player.time - origin };
    return { ...this.about, name: `live-${seed}`, title: "Live", live: true, start: 0, settings, notes: shifted(played) };
  }
}
