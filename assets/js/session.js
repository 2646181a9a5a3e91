// What is sounding on the stage: a take, a piece that is still being made, or the live piece.
import { sleep } from "./dom.js";
import { Live } from "./live.js";
import { createWatch } from "./patience.js";
import { Player } from "./player.js";
import { ask } from "./server.js";
import { travels } from "./takes.js";

const FIRST_SECONDS = [2.5, 25]; // beginnings that play while the rest is made
const LISTEN_AFTER = 1.2; // seconds that a take must last before it is worth the recognisers' time

export class Session {
  take = null;
  live = null;
  cued = false;
  #wanted = new AbortController();
  #listener = String(Math.random());

  constructor(config, { onChange, onTake, onFault, onSlow }) {
    Object.assign(this, { models: config.models, onChange, onTake, onFault, watch: createWatch(onSlow) });
    this.player = new Player(config.banks, () => this.#tick());
  }

  get seconds() {
    return this.live ? Infinity : this.take.start + this.take.settings.seconds;
  }

  load(model) {
    if (!Object.hasOwn(this.models, model)) throw new Error("This server does not have that model.");
    return this.player.sampler.load(this.models[model].band);
  }

  #tick() {
    this.live?.tick();
    if (!this.live && this.player.time > this.seconds + 0.3) this.player.stop();
    this.onChange();
  }

  /** Returns a signal that aborts once anything else is asked for. */
  #claim() {
    this.#wanted.abort();
    this.#wanted = new AbortController();
    this.cued = false;
    const played = this.live?.stop();
    this.live = null;
    if (played) {
      this.player.stop();
      this.onTake((this.take = played));
    }
    return this.#wanted.signal;
  }

  stop() {
    if (this.cued) return;
    this.#claim();
    this.player.stop();
    this.onChange();
  }

  async goLive(settings, point) {
    this.#claim();
    this.player.stop();
    const onFault = (error) => (this.stop(), this.onFault(error));
    this.live = new Live(this.player, settings, point, { listener: this.#listener, watch: this.watch, onFault });
    this.onChange();
    await this.live.begin(this.load(settings.model));
  }

  async play(take, from = 0) {
    const signal = this.#claim();
    await this.watch(this.load(take.settings.model));
    if (signal.aborted) return;
    this.take = take;
    this.player.start(take.notes, Infinity, from);
    await this.#listen(take, signal);
  }

  /** Makes a take and plays it, and then makes the `others` for the list. */
  async compose(settings, { about, others = [], silent = false } = {}) {
    const signal = this.#claim();
    const sounds = this.load(settings.model);
    const parts = silent ? [] : FIRST_SECONDS.filter((until) => 2 * until <= settings.seconds);
    const wanted = others.length ? new AbortController().signal : signal;
    let [known, take] = [null, null];
    try {
      for (const until of [...parts, null]) {
        const asked = Promise.all([ask("piece", { ...settings, until }, wanted), sounds]);
        const [made] = await this.watch(asked);
        if (wanted.aborted) return;
        take = { ...made, ...about, settings, partial: until !== null };
        if (signal.aborted) continue;
        const frontier = until ? made.start + until : Infinity;
        [this.take, this.cued] = [take, silent];
        if (silent) this.player.stop();
        else if (known === null) this.player.start(made.notes, frontier, Math.max(made.start - 3, 0));
        else this.player.replace(known - 0.005, made.notes, frontier);
        known = frontier;
      }
    } catch (error) {
      if (wanted.aborted) return;
      if (!signal.aborted) this.stop();
      throw error;
    }
    this.onTake(take);
    this.onChange();
    for (const other of others) this.onTake({ ...(await this.watch(ask("piece", other))), settings: other });
    await this.#listen(take, signal);
  }

  async #listen(take, signal) {
    if (take.heard) return;
    await sleep(LISTEN_AFTER);
    if (signal.aborted) return;
    const played = take.notes.filter(([start]) => start >= take.start).map(([start, ...rest]) => [start - take.start, ...rest]);
    try {
      take.heard = await ask("listen", { played, timed: travels(take) }, signal);
    } catch (error) {
      if (!signal.aborted) take.deaf = error.message;
    }
    this.onChange();
  }
}
