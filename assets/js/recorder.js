// The Record box of Recognise and Track. A finished recording is uploaded, and Python puts it in the tab's file box.
import { capture } from "./capture.js";
import { bar, button, clock, fill, h } from "./dom.js";
import { wavFile } from "./wav.js";

const MOST_SECONDS = 600;
const METER_DECIBELS = 60;

/** How full the meter is for a block's peak. */
function level(block) {
  const peak = block.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1);
  return Math.max(0, 1 + (20 * Math.log10(peak / 32767)) / METER_DECIBELS);
}

export function create(_, tell, upload) {
  let recording = null;
  let unsent = null; // a recording whose upload failed
  const toggle = button("● Record", () => (recording ? finish() : begin()));
  const again = button("Send it again", () => send(unsent), { hidden: true });
  const meter = h("div", { class: "meter soft" });
  const fault = h("p", { class: "error", role: "alert" });

  function setRecording(given) {
    recording = given;
    toggle.textContent = recording ? "■ Stop recording" : "● Record";
    toggle.classList.toggle("primary", Boolean(recording));
    fill(meter);
  }

  async function begin() {
    const own = { blocks: [], rate: 0, seconds: 0, wanted: new AbortController() };
    fault.textContent = "";
    again.hidden = true;
    setRecording(own);
    function keep(block, rate) {
      own.blocks.push(block);
      own.rate = rate;
      own.seconds += block.length / rate;
      fill(meter, clock(own.seconds), bar(level(block)));
      if (own.seconds >= MOST_SECONDS) fail(new Error(`A recording ends after ${MOST_SECONDS / 60} minutes.`));
    }
    function fail(error) {
      if (own !== recording) return;
      fault.textContent = error.message;
      finish();
    }
    await capture(own.wanted.signal, keep, fail).catch(fail);
  }

  function finish() {
    if (!recording) return;
    const { blocks, rate, wanted } = recording;
    wanted.abort();
    setRecording(null);
    if (blocks.length) send(wavFile(blocks, rate, "recording.wav"));
  }

  async function send(file) {
    if (file === unsent) fault.textContent = "";
    unsent = null;
    again.hidden = true;
    fill(meter, "Sending…");
    try {
      const { path } = await upload(file);
      tell({ path });
    } catch {
      unsent = file;
      again.hidden = false;
      fault.textContent = "The recording could not be sent to the server.";
    }
    fill(meter);
  }

  return { node: h("div", { class: "stack" }, h("div", { class: "row" }, toggle, again, meter), fault), hide: finish };
}
