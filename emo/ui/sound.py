"""What Recognise and Track share: a file from an upload or the microphone, and a view that fills as it is heard."""

from collections.abc import Callable, Iterator
from contextlib import closing
from html import unescape
from pathlib import Path
from typing import Any

import gradio as gr

from emo.fad import Member
from emo.ui import files, look
from emo.ui.jobs import telling, told


def source(name: str) -> gr.File:
    """A box for any file, since a name says little about what is in it. A recording goes into the box too."""
    file = gr.File(label="Audio, video or MIDI", height=130, elem_id=f"{name}-file")
    recorder = look.view("recorder", f"{name}-recorder")  # Gradio's own cannot turn off the speech processing

    def recorded(event: gr.EventData) -> str:
        return files.uploaded(getattr(event, "path", None))

    recorder.select(telling(recorded), None, file, **look.PRIVATE)
    return file


def follow(inputs: list, states: Callable[..., Any], view: gr.HTML) -> None:
    """Fill the view with `states(*inputs)` whenever an input changes. That ends the visitor's run before it."""
    newest: dict[str | None, object] = {}

    def run(request: gr.Request, *given: Any) -> Iterator[dict]:
        visitor = request.session_hash
        newest[visitor] = own = object()
        try:
            with closing(states(*given)) as steps:
                for state in steps:
                    if newest.get(visitor) is not own:
                        yield gr.skip()  # or Gradio would send the last state once more
                        return
                    yield state
        finally:
            if newest.get(visitor) is own:
                del newest[visitor]

    changes = [each.change for each in inputs]
    gr.on(changes, run, inputs, view, trigger_mode="multiple", **look.PRIVATE, **look.LISTENING)


def playable(path: Path) -> str:
    return files.url(Member(path.name, path).playable(files.new_folder()))


def results(path: str | None, job: Callable[[Path], Iterator[dict]], extras: Callable[[Path], dict]) -> Iterator[dict]:
    """Each state of the view. The extras, such as the sound to play, wait until the first result has been sent.

    `song` is the same for each job on one upload, so that the view can go on playing it.
    """
    if path is None:
        yield {}
        return
    about = {"file": Path(path).name, "song": files.url(Path(path))}
    state: dict = about | {"busy": True}
    yield state
    try:
        with told():
            music = files.unexpired(path)
        for result in job(music):
            first, state = "result" not in state, state | {"result": result}
            yield state
            if first:
                with told():
                    state = state | extras(music)
    except gr.Error as error:
        state = about | {"error": unescape(error.message)}
    yield state | {"busy": False}
