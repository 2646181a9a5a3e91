// Notes to sound, from the banks of emo/ui/bank.py. A note is [start, length, pitch, velocity, program].
import { call } from "./server.js";

export const DRUMS = 128;
const RELEASE = 0.07; // the time constant of a lifted key, in seconds

/** The answer of a small room: noise that dies away. */
function room(context) {
  const buffer = context.createBuffer(2, 1.2 * context.sampleRate, context.sampleRate);
  for (const side of [0, 1]) {
    let smooth = 0;
    const decay = (_, i) => (smooth += 0.25 * (2 * Math.random() - 1 - smooth)) * Math.exp((-5.5 * i) / context.sampleRate);
    buffer.copyToChannel(Float32Array.from({ length: buffer.length }, decay), side);
  }
  return new ConvolverNode(context, { buffer });
}

const nearest = (values, wanted) => values.reduce((best, value, i) => (Math.abs(value - wanted) < Math.abs(values[best] - wanted) ? i : best), 0);

export function createSampler(context, layouts) {
  const [loading, banks] = [{}, {}];
  const input = new GainNode(context, { gain: 1.4 });
  const limiter = new DynamicsCompressorNode(context, { threshold: -4, knee: 4, ratio: 16, attack: 0.002 });
  input.connect(limiter).connect(context.destination);
  input.connect(room(context)).connect(new GainNode(context, { gain: 0.35 })).connect(limiter);

  async function fetchBank(program) {
    try {
      banks[program] = await context.decodeAudioData(await (await call(`bank/${program}`)).arrayBuffer());
    } catch (error) {
      delete loading[program];
      throw error;
    }
  }

  return {
    load: (band) => Promise.all((band ? Object.keys(layouts) : [0]).map((program) => (loading[program] ??= fetchBank(program)))),

    /** Schedules a note at a time of the context. Returns a function that silences it. */
    play([, length, pitch, velocity, program], when) {
      const { pitches, velocities, seconds } = layouts[program];
      const [key, layer] = [nearest(pitches, pitch), nearest(velocities, velocity)];
      const rate = 2 ** ((pitch - pitches[key]) / 12);
      if (program === DRUMS && rate !== 1) return () => {};
      const source = new AudioBufferSourceNode(context, { buffer: banks[program], playbackRate: rate });
      const level = new GainNode(context, { gain: (velocity / velocities[layer]) ** 2 }); // the SoundFont's own curve
      const longest = seconds / rate - 6 * RELEASE;
      const held = program === DRUMS ? longest : Math.min(length, longest);
      level.gain.setTargetAtTime(0, when + held, RELEASE);
      source.connect(level).connect(input);
      source.onended = () => level.disconnect();
      source.start(when, (key * velocities.length + layer) * seconds);
      source.stop(when + held + 5.9 * RELEASE);
      return () => {
        level.gain.setTargetAtTime(0, context.currentTime, 0.015);
        source.stop(when > context.currentTime ? 0 : context.currentTime + 0.1);
      };
    },
  };
}
