"""The named endpoints: /generate, /recognize, /track and /fad."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

import gradio as gr

from emo.errors import EmoError
from emo.progress import last
from emo.studio import Result
from emo.ui import files, look
from emo.ui.background import running
from emo.ui.compare import folders_of, sets_of
from emo.ui.jobs import Jobs, telling


def _file(path: str | None) -> Path:
    if not path:
        raise EmoError("give a file")
    return files.unexpired(path)


def _names(encoders: object) -> list[str] | None:
    if encoders is not None and not isinstance(encoders, list):
        raise EmoError("encoders must be a list of names")
    return encoders


def endpoints(jobs: Jobs) -> None:
    async def generate(
        valence: float | None = None,
        arousal: float | None = None,
        wgt_q: float | None = None,
        seconds: float | None = None,
        seed: int | None = None,
        model: str = "piano",
        path: str | None = None,
        opening: str | None = None,
        audio: bool = False,
    ) -> tuple[str, str | None, Result]:
        """Compose a piece at a point of the plane or along a CSV path: its MIDI, its audio if asked, and its seed."""
        settings = {"valence": valence, "arousal": arousal, "wgt_q": wgt_q, "seconds": seconds, "seed": seed}
        given = {"path": path and str(path), "opening": opening and str(opening)}
        take = await jobs.generate(model=model, **settings, **given)
        midi = files.write(f"{take.name}.mid", await asyncio.to_thread(take.midi))
        wav = files.write(f"{take.name}.wav", await asyncio.to_thread(take.wav)) if audio else None
        return midi, wav, {"seed": take.seed, "key": take.key, "notes": len(take.notes)}

    def recognize(file: str, encoders: list[str] | None = None) -> Result:
        """Where each encoder, and their ensemble, hears the music."""
        return last(jobs.recognizing(_file(file), _names(encoders)))

    def track(file: str, method: str = "kbf", genre: str | None = None, smooth: bool = True) -> Result:
        """A song's valence and arousal at 2 Hz."""
        return last(jobs.tracking(_file(file), None, method=method, genre=genre, smooth=smooth))

    def fad(
        a: list[str], b: list[str] | None = None, reference: str | None = None, encoders: list[str] | None = None
    ) -> Iterator[object]:
        """The Fréchet Audio Distance for each pair of sets."""
        sets, names = sets_of(a, b, reference), _names(encoders)
        with files.spared(folders_of(a, b)):
            pairs = yield from running(lambda progress: jobs.fad(sets, names, progress), lambda _: gr.skip())
        yield pairs

    with gr.Group(visible=False):
        numbers = [gr.Number(None, label=name) for name in ("valence", "arousal", "wgt_q", "seconds", "seed")]
        model, method = gr.Textbox("piano", label="model"), gr.Textbox("kbf", label="method")
        genre, reference, encoders = gr.Textbox(label="genre"), gr.Textbox(label="reference"), gr.JSON(label="encoders")
        smooth, audio = gr.Checkbox(True, label="smooth"), gr.Checkbox(label="audio")
        path, opening, file, midi, wav = (gr.File(label=name) for name in ("path", "opening", "file", "midi", "wav"))
        a, b = (gr.File(label=name, file_count="multiple") for name in "ab")
        result, call = gr.JSON(label="result"), gr.Button().click
    inputs = [*numbers, model, path, opening, audio]
    call(telling(generate), inputs, [midi, wav, result], api_name="generate", concurrency_limit=2)
    call(telling(recognize), [file, encoders], result, api_name="recognize", **look.LISTENING)
    call(telling(track), [file, method, genre, smooth], result, api_name="track", **look.LISTENING)
    call(telling(fad), [a, b, reference, encoders], result, api_name="fad", **look.COMPARING)
