"""The two sides of the Compare tab: their uploads, folders and generated pieces."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import gradio as gr

from emo.fad.archives import count_files
from emo.ui import examples, files, look
from emo.ui.jobs import Jobs, telling

# In the page: whether these boxes hold only generated pieces, or else the visitor agrees to lose what they hold.
MAY_REPLACE = (
    "(...boxes) => { const own = boxes.flat().filter((file) => file && "
    f"!file.orig_name.startsWith('{examples.PREFIX}')).length; "
    "return !own || confirm(`This replaces ${own} of your uploads with generated pieces. Go on?`); }"
)


def zipped(uploads: list[str], places: object) -> list[str]:
    """An uploaded folder arrives as loose files. Given each file's place in it, a zip that is the folder again."""
    if not uploads or not isinstance(places, list) or len(places) != len(uploads):
        return uploads
    paths = [str(place).split("/") for place in places]
    target = files.new_folder() / (re.sub(r"[^\w ,()&'-]", "_", paths[0][0])[:60] + ".zip")
    with zipfile.ZipFile(target, "w") as archive:
        for upload, path in zip(uploads, paths, strict=True):
            archive.write(upload, "/".join(path[1:]) or path[0])
    return [str(target)]


@dataclass(frozen=True)
class Side:
    name: str
    box: gr.File
    save: gr.Button
    saved: gr.File


def side(jobs: Jobs, name: str, mood: str) -> Side:
    key, empty = name.lower().replace(" ", "-"), f"{name}: audio, MIDI, a zip or saved statistics"
    with gr.Column(min_width=290, elem_id=f"{key}-column"):
        box = gr.File(label=empty, file_count="multiple", height=150, elem_id=key)
        with gr.Row(equal_height=True, elem_classes="examples"):
            folder = gr.UploadButton("Add a folder", file_count="directory", size="sm", min_width=90)
            choice = gr.Dropdown(
                list(examples.POINTS), value=mood, label=f"Mood for {name}", container=False, min_width=90
            )
            fill = gr.Button("Fill with new pieces", size="sm", min_width=130)
            save = gr.Button("Save statistics", size="sm", min_width=100)
        saved = gr.File(label=f"Statistics of {name}", visible=False, interactive=False, elem_id=f"{key}-saved")
        places, agreed = gr.JSON(visible=False), gr.Checkbox(visible=False)

    def add(new: list[str], old: list[str] | None, inside: object) -> list[str]:
        return [*(old or []), *zipped(new, inside)]

    async def fresh(chosen: str, _: None, replace: bool) -> object:
        return await examples.pieces(jobs, chosen, [None] * examples.SET_SIZE) if replace else gr.skip()

    def counted(paths: list[str] | None) -> dict:
        count = sum(count_files(Path(path)) for path in paths or [])
        return gr.update(label=f"{name}: {count:,} file{'s' * (count != 1)}" if paths else empty)

    picked = f"document.querySelector('#{key}-column input[webkitdirectory]').files"
    tell_places = f"(uploads, old) => [uploads, old, Array.from({picked}, (file) => file.webkitRelativePath)]"
    folder.upload(telling(add), [folder, box, places], box, js=tell_places, **look.PRIVATE)
    ask = f"(mood, box) => [mood, null, ({MAY_REPLACE})(box)]"
    fill.click(telling(fresh), [choice, box, agreed], box, js=ask, api_visibility="private", concurrency_limit=4)
    box.change(counted, box, box, trigger_mode="always_last", **look.PRIVATE)
    return Side(name, box, save, saved)
