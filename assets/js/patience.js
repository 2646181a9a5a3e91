// Requests that are slow, hung or dropped.
import { sleep } from "./dom.js";

const SLOW_SECONDS = 2;
const HUNG_SECONDS = 4;
const GIVE_UP_SECONDS = 15;

/** Returns a function that watches a promise. `onChange` is told whether any such promise is overdue. */
export function createWatch(onChange) {
  const overdue = new Set();
  return async (promise) => {
    const timer = setTimeout(() => {
      overdue.add(promise);
      onChange(true);
    }, 1000 * SLOW_SECONDS);
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      if (overdue.delete(promise)) onChange(overdue.size > 0);
    }
  };
}

/** The result of `request(signal)`, which is made again if it is dropped or hangs, but not if the server refuses it. */
export async function retried(request, signal) {
  const deadline = performance.now() + 1000 * GIVE_UP_SECONDS;
  for (;;) {
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, 1000 * HUNG_SECONDS);
    signal.throwIfAborted();
    signal.addEventListener("abort", abort);
    try {
      return await request(attempt.signal);
    } catch (error) {
      if (error.status < 500 || signal.aborted || performance.now() > deadline) throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
    await sleep(0.2);
  }
}
