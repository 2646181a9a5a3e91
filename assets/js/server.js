// Calls to emo/ui/routes.py.
import { sleep } from "./dom.js";

/** The reply, asked for again while the server is busy and `wanted()` holds. A fault throws with its cause. */
export async function call(route, body, wanted = () => true) {
  const options = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  for (let tries = 1; ; tries++) {
    const reply = await fetch(new URL(`../../${route}`, import.meta.url), options).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (reply.ok) return reply;
    const { error = `The server failed (${reply.status}).` } = await reply.json().catch(() => ({}));
    if (reply.status !== 503 || tries > 5) throw new Error(error);
    await sleep(tries / 2);
    if (!wanted()) throw new Error(error);
  }
}

export const ask = async (...request) => (await call(...request)).json();
