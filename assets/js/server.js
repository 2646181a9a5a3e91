// Calls to emo/ui/routes.py.
import { sleep } from "./dom.js";

/** The reply, asked for again while the server is busy. The `signal` stops the server's work. A fault throws with its cause. */
export async function call(route, body, signal) {
  const options = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  for (let tries = 1; ; tries++) {
    const reply = await fetch(new URL(`../../${route}`, import.meta.url), { ...options, signal }).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (reply.ok) return reply;
    const { error = `The server failed (${reply.status}).` } = await reply.json().catch(() => ({}));
    if (reply.status !== 503 || tries > 5) throw Object.assign(new Error(error), { status: reply.status });
    await sleep(tries / 2);
  }
}

export const ask = async (...request) => (await call(...request)).json();
