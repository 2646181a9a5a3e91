"""What Recognise and Track share: a file from an upload or the microphone, and a view that fills as it is heard."""

from collections.abc import Callable, Iterator
from html import unescape
from pathlib import Path

import gradio as gr

from emo.fad import Member
from emo.ui import files, look
from emo.ui.jobs import told


def source(name: str) -> gr.File:
    """A box for any file, since a name says little about what is in it. A recording goes into the box too."""
    file = gr.File(label="Audio, video or MIDI", height=130, elem_id=f"{name}-file")
    with gr.Accordion("Record", open=False):
        recorder = gr.Audio(sources=["microphone"], type="filepath", show_label=False, editable=False)
    recorder.stop_recording(lambda path: path, recorder, file, **look.PRIVATE)
    return file


def playable(path: Path) -> str:
    return files.url(Member(path.name, path).playable(files.new_folder()))


def results(path: str | None, job: Callable[[Path], Iterator[dict]], extras: Callable[[Path], dict]) -> Iterator[dict]:
    """Each state of the view. The extras, such as the sound to play, wait until the first result has been sent."""
    if path is None:
        yield {}
        return
    state: dict = {"file": Path(path).name, "busy": True}
    yield state
    try:
        for result in job(Path(path)):
            first, state = "result" not in state, state | {"result": result}
            yield state
            if first:
                with told():
                    state = state | extras(Path(path))
    except gr.Error as error:
        state = {"file": state["file"], "error": unescape(error.message)}
    yield state | {"busy": False}
