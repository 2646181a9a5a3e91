// The microphone as it sounds. A browser's speech processing takes music for noise, and flattens its dynamics.

const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const REFUSALS = {
  NotAllowedError: "The microphone is not allowed. Allow it in the browser's address bar, and try again.",
  NotFoundError: "No microphone was found.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

/**
 * Gives `onBlock` an Int16Array of mono samples and their rate, ten times a second, until the `signal` aborts.
 * `onLost` is called with an error if the microphone goes away.
 */
export async function capture(signal, onBlock, onLost) {
  if (!navigator.mediaDevices) throw new Error("Browsers give the microphone only to pages on HTTPS or localhost.");
  if (navigator.audioSession) navigator.audioSession.type = "auto"; // the stage's "playback" forbids recording
  const context = new AudioContext();
  let tracks = [];
  function release() {
    for (const track of tracks) track.stop();
    if (context.state !== "closed") context.close();
  }
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
    tracks = stream.getTracks();
    await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
    signal.throwIfAborted();
    const node = new AudioWorkletNode(context, "capture", { channelCount: 1, channelCountMode: "explicit" });
    node.port.onmessage = ({ data }) => signal.aborted || onBlock(data, context.sampleRate);
    context.createMediaStreamSource(stream).connect(node).connect(context.destination); // the node's output is silent
    context.resume();
  } catch (error) {
    release();
    throw new Error(REFUSALS[error.name] ?? `The microphone cannot be opened (${error.message}).`);
  }
  tracks[0].addEventListener("ended", () => onLost(new Error("The microphone was disconnected.")));
  signal.addEventListener("abort", release);
}
