// The song that Recognise or Track shows. It plays on while the server hears it again with other settings.

/** The server's new state, with what the state before it already had of the same upload. */
export function carriedOver(before, given) {
  if (!given.song || given.song !== before.song) return given;
  const result = given.result ?? (given.busy ? before.result : undefined);
  return { ...given, result, url: before.url ?? given.url, peaks: before.peaks ?? given.peaks };
}
