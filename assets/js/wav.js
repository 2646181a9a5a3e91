// Mono 16-bit samples as a WAV file.

export function wavFile(blocks, rate, name) {
  const bytes = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const [pcm, channels, frameBytes, bits] = [1, 1, 2, 16];
  const header = [
    "RIFF",
    Uint32Array.of(36 + bytes),
    "WAVEfmt ",
    Uint32Array.of(16),
    Uint16Array.of(pcm, channels),
    Uint32Array.of(rate, rate * frameBytes),
    Uint16Array.of(frameBytes, bits),
    "data",
    Uint32Array.of(bytes),
  ];
  return new File([...header, ...blocks], name, { type: "audio/wav" });
}
