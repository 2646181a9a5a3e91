// Live tracking: sends the microphone to the server, one call at a time, and gathers the points that come back.
import { capture } from "./capture.js";
import { ask } from "./server.js";
import { STEP } from "./steps.js";

const COLUMNS = ["valence", "arousal", "valence_band", "arousal_band", "mood"];
const LATE_SECONDS = 2.5; // a delay beyond this is announced
const PATIENCE_SECONDS = 25; // for one reply

export class Microphone {
  /** As a tracked song's result: one entry for each step up to the latest point. */
  result = { time: [], silent: [], ...Object.fromEntries(COLUMNS.map((name) => [name, []])), seconds: 0, encoders: [] };
  quiet = false; // whether it is silent now
  skipped = 0; // seconds of sound that the server was too slow for
  error = null;
  #wanted = new AbortController();
  #key = null;
  #blocks = [];
  #sending = false;
  #unheard = 0; // seconds that are waiting or on their way
  #latest = -1; // the server's time of the latest point

  constructor(limits, onChange) {
    this.limits = limits;
    this.onChange = onChange;
  }

  get on() {
    return !this.#wanted.signal.aborted;
  }

  /** Whole seconds by which the curves lag the room, or 0 while they keep up. */
  get behind() {
    return this.on && this.#unheard > LATE_SECONDS ? Math.round(this.#unheard) : 0;
  }

  /** What the Track view shows. */
  get state() {
    const { quiet, error, behind, skipped } = this;
    const warning = skipped >= STEP && `The server could not keep up, so ${Math.round(skipped)} s of sound were left out.`;
    const result = this.on || this.result.time.length ? this.result : null;
    return { file: "Microphone", live: true, running: this.on, result, quiet, error, behind, warning };
  }

  async start() {
    try {
      await capture(this.#wanted.signal, (block, rate) => this.#take(block, rate), (error) => this.stop(error));
      this.#key = await ask("microphone_open", {});
      if (!this.on) this.#close();
    } catch (error) {
      this.stop(error);
    }
  }

  stop(error) {
    if (!this.on) return;
    this.#wanted.abort();
    this.#blocks = [];
    this.error = error?.message;
    this.#close();
    this.onChange();
  }

  #close() {
    if (!this.#key) return;
    const body = JSON.stringify({ key: this.#key });
    navigator.sendBeacon(new URL("../../microphone_close", import.meta.url), body); // it outlives the page
  }

  #take(block, rate) {
    const seconds = block.length / rate;
    const before = this.behind;
    this.#blocks.push(block);
    if (this.#blocks.length * block.byteLength > this.limits.chunkBytes) {
      this.#blocks.shift();
      this.skipped += seconds;
    } else {
      this.#unheard += seconds;
    }
    if (this.behind !== before) this.onChange();
    const enough = this.#blocks.length >= Math.round(STEP / seconds);
    if (enough && this.#key && !this.#sending) this.#send(rate);
  }

  async #send(rate) {
    const chunk = new Blob(this.#blocks.splice(0));
    const { skipped } = this;
    this.#sending = true;
    try {
      const route = `microphone_feed?${new URLSearchParams({ key: this.#key, rate })}`;
      const heard = await ask(route, chunk, AbortSignal.timeout(1000 * PATIENCE_SECONDS));
      this.#gather(heard, skipped);
    } catch (error) {
      this.stop(error);
    }
    this.#sending = false;
    this.#unheard -= chunk.size / Int16Array.BYTES_PER_ELEMENT / rate;
    if (this.result.seconds >= this.limits.seconds) {
      this.stop(new Error(`Listening ends after ${this.limits.seconds / 60} minutes.`));
    }
    this.onChange();
  }

  /** The server knows nothing of what was `skipped`, so its times are that much early. */
  #gather(heard, skipped) {
    const { result } = this;
    for (const [i, time] of heard.time.entries()) {
      if (time <= this.#latest) continue;
      this.#latest = time;
      const step = Math.round((time + skipped) / STEP);
      while (result.time.length <= step) {
        result.silent.push(result.time.length < step);
        result.time.push(STEP * result.time.length);
        for (const name of COLUMNS) result[name].push(heard[name][i]);
      }
    }
    result.seconds = heard.seconds + skipped;
    result.encoders = heard.encoders;
    this.quiet = heard.silent;
  }
}
