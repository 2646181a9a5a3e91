// The state of the Compare tab, from the news that emo/ui/compare.py sends.

/** `inputs` identifies what the controls hold now, and a result's `key` what they held when it was asked for. */
export function updated(state, news) {
  const idle = { ...state, progress: null, stopped: false, error: null };
  if (news.inputs) return { ...state, inputs: news.inputs, error: null, stopped: false };
  if (news.sound) return { ...state, sound: news.sound };
  if (news.waiting) return { ...idle, progress: { share: 0, text: "Waiting for the server" } };
  if (news.progress) return state.progress ? { ...state, progress: news.progress } : state;
  if (news.stop) return state.progress ? { ...idle, stopped: true } : state;
  if (news.result) return { ...idle, result: news.result, sound: null };
  return { ...idle, stopped: state.stopped, error: news.error };
}

export const outdated = ({ result, inputs }) => Boolean(result && inputs && result.key !== inputs);
