// Plays a list of notes whose future can be replaced while it sounds.
import { createSampler } from "./sampler.js";

const AHEAD = 1.5; // seconds of notes handed to the audio thread, which no busy page can hold up
const MARGIN = 0.03; // the least notice that a note needs

export class Player {
  notes = [];
  frontier = 0; // the time up to which the notes are known
  playing = false;
  #origin = 0;
  #voices = [];
  #next = 0;
  #waiting = false;

  constructor(layouts, onTick) {
    this.context = new AudioContext({ latencyHint: 0.04, sampleRate: 44100 });
    this.sampler = createSampler(this.context, layouts);
    // Browsers let sound begin only within a gesture.
    for (const kind of ["pointerup", "keydown"]) addEventListener(kind, () => this.#waiting || this.context.resume(), true);
    setInterval(() => this.playing && (this.#schedule(), onTick()), 40);
  }

  get time() {
    return this.context.currentTime - this.#origin;
  }

  start(notes, frontier, from = 0) {
    this.stop();
    if (navigator.audioSession) navigator.audioSession.type = "playback";
    this.context.resume();
    this.#origin = this.context.currentTime + 2 * MARGIN - from;
    [this.notes, this.playing] = [[], true];
    this.replace(from, notes, frontier, notes.filter(([start]) => start < from));
    this.mark("start", from);
  }

  /** Takes these notes in place of all that begin at `from` or later, as far as there is still time. */
  replace(from, notes, frontier, kept) {
    if (this.#waiting) this.#origin += Math.max(this.time + MARGIN - from, 0);
    const cut = this.#waiting ? from : Math.max(from, this.time + MARGIN);
    for (const voice of this.#voices) if (voice.note[0] >= cut) voice.silence();
    this.#voices = this.#voices.filter((voice) => voice.note[0] < cut);
    const old = kept ?? this.notes.filter(([start]) => start < cut);
    this.#next = kept ? old.length : Math.min(this.#next, old.length);
    this.notes = old.concat(notes.filter(([start]) => start >= cut));
    this.frontier = frontier;
    if (this.#waiting) this.context.resume();
    this.#waiting = false;
    this.#schedule();
  }

  forget(before) {
    const gone = Math.max(this.notes.findIndex(([start]) => start >= before), 0);
    this.notes = this.notes.slice(gone);
    this.#next -= gone;
  }

  stop() {
    for (const voice of this.#voices) voice.silence();
    [this.#voices, this.playing, this.#waiting] = [[], false, false];
  }

  /** Enters in the page's timeline when the first note from that time on will sound. */
  mark(name, from, detail) {
    const note = this.notes.find(([start]) => start >= from);
    const wait = note && Math.max(note[0] - this.time, 0) + this.context.baseLatency;
    if (note) performance.mark(`emo:${name}`, { startTime: performance.now() + 1000 * wait, detail });
  }

  #schedule() {
    const now = this.time;
    this.#voices = this.#voices.filter(({ note }) => note[0] + note[1] + 2 > now);
    for (; this.#next < this.notes.length && this.notes[this.#next][0] < now + AHEAD; this.#next++) {
      const note = this.notes[this.#next];
      if (note[0] < now - MARGIN) performance.mark("emo:underrun");
      this.#voices.push({ note, silence: this.sampler.play(note, this.#origin + note[0]) });
    }
    if (now > this.frontier - 2 * MARGIN && !this.#waiting) {
      this.#waiting = true; // the clock stands still until more notes come
      this.context.suspend();
      performance.mark("emo:underrun");
    }
  }
}
