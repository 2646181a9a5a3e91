"""The Compare tab."""

import json
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import gradio as gr

from emo import fad
from emo.errors import EmoError, integer
from emo.progress import Progress
from emo.results import left_out
from emo.tables import csv_text
from emo.ui import examples, files, look
from emo.ui.jobs import Jobs, telling

NO_REFERENCE = "None"
EXAMPLES = {"Joyful against sad": ("Joyful", "Sad"), "Calm against calm": ("Calm", "Calm")}


def sets_of(a: list[str] | None, b: list[str] | None, reference: str | None) -> list:
    """A side with one file, such as a zip, takes its name."""
    sides = {"Set A": a, "Set B": b}
    sets = [Path(side[0]) if len(side) == 1 else (name, list(side)) for name, side in sides.items() if side]
    if reference not in (None, NO_REFERENCE, *fad.CORPORA):
        raise EmoError(f"the reference is one of {', '.join(fad.CORPORA)}")
    if not sets:
        raise EmoError("Give two sets, or one set and a reference, or one zip with a folder for each set.")
    return sets if reference in (None, NO_REFERENCE) else [*sets, reference]


def with_folders(uploads: list[str], places: object) -> list[str]:
    """An upload loses the folders inside a folder. Given each file's place in it, a zip that has them again."""
    if not isinstance(places, list) or len(places) != len(uploads):
        return uploads
    paths = [str(place).split("/") for place in places]
    if all(len(path) <= 2 for path in paths):
        return uploads
    target = files.new_folder() / (re.sub(r"[^\w ,()&'-]", "_", paths[0][0])[:60] + ".zip")
    with zipfile.ZipFile(target, "w") as archive:
        for upload, path in zip(uploads, paths, strict=True):
            archive.write(upload, "/".join(path[1:]) or path[0])
    return [str(target)]


@dataclass(frozen=True)
class _Stoppable:
    """Progress that ends the job once a file exists, which a job in ZeroGPU's process can see too."""

    progress: Progress
    flag: Path

    def __call__(self, share: float, text: str) -> None:
        if self.flag.exists():
            raise gr.Error("Stopped. What was embedded is kept.", print_exception=False)
        self.progress(share, text)


def _side(jobs: Jobs, name: str, mood: str, encoders: gr.CheckboxGroup) -> gr.File:
    side = name.lower().replace(" ", "-")
    with gr.Column(min_width=290, elem_id=f"{side}-column"):
        label = f"{name}: audio, MIDI, a zip or saved statistics"
        box = gr.File(label=label, file_count="multiple", height=150, elem_id=side)
        with gr.Row(equal_height=True, elem_classes="examples"):
            folder = gr.UploadButton("Add a folder", file_count="directory", size="sm", min_width=90)
            choice = gr.Dropdown(
                list(examples.POINTS), value=mood, label=f"Mood for {name}", container=False, min_width=90
            )
            fill = gr.Button("Fill with new pieces", size="sm", min_width=130)
            save = gr.Button("Save statistics", size="sm", min_width=100)
        saved = gr.File(label=f"Statistics of {name}", visible=False, interactive=False)
        places = gr.JSON(visible=False)

    def add(new: list[str], old: list[str] | None, inside: object) -> list[str]:
        return [*(old or []), *with_folders(new, inside)]

    async def fresh(chosen: str) -> list[str]:
        return await examples.pieces(jobs, chosen, [None] * examples.SET_SIZE)

    def statistics(paths: list[str] | None, chosen: list[str], progress: gr.Progress = gr.Progress()) -> dict:  # noqa: B008
        if not paths:
            raise EmoError(f"{name} has no files.")
        target = files.new_folder() / "statistics.npz"
        about = jobs.statistics((name, list(paths)), target, chosen, progress)
        faults = [*about["skipped_files"], *about["skipped_encoders"].values()]
        label = f"Statistics of {about['count']} clips by {', '.join(about['encoders'])}"
        label = ". ".join([". Left out: ".join([label, *faults[:3]]), " ".join(about["notes"])]).strip()
        return gr.update(value=str(target), visible=True, label=label)

    picked = f"document.querySelector('#{side}-column input[webkitdirectory]').files"
    tell_places = f"(uploads, old) => [uploads, old, Array.from({picked}, (file) => file.webkitRelativePath)]"
    folder.upload(add, [folder, box, places], box, js=tell_places, **look.PRIVATE)
    fill.click(telling(fresh), choice, box, api_visibility="private", concurrency_limit=4)
    save.click(
        telling(statistics), [box, encoders], saved, show_progress_on=box, api_visibility="private", **look.COMPARING
    )
    return box


def tab(jobs: Jobs, page: gr.Blocks) -> tuple[gr.File, gr.File]:
    gr.Markdown("How far apart are two sets of music by Fréchet Audio Distance, and is that more than chance?")
    sides = gr.Row()
    with gr.Accordion("Encoders", open=False):
        encoders = look.encoder_choice(jobs.studio.encoders(), heads=False)
    with sides:
        a, b = _side(jobs, "Set A", "Joyful", encoders), _side(jobs, "Set B", "Sad", encoders)
    with gr.Row(equal_height=True):
        choices = [(f"Also {name}'s quadrants", name) for name in fad.CORPORA]
        reference = gr.Dropdown([("No reference", NO_REFERENCE), *choices], label="Reference", container=False)
        run, stop = gr.Button("Compare", variant="primary"), gr.Button("Stop", min_width=80, scale=0)
        shortcuts = {name: gr.Button(f"Example: {name.lower()}", size="sm") for name in EXAMPLES}
    view = look.view("compare")
    player = gr.Audio(label="Clip", autoplay=True, visible=False, interactive=False, elem_id="compare-player")
    members = gr.State([], time_to_live=files.KEEP_SECONDS)

    flags: dict[str | None, Path] = {}  # for each visitor whose comparison is running

    def halt(request: gr.Request) -> None:
        if flag := flags.get(request.session_hash):
            flag.touch()

    def compare(
        first: list[str] | None,
        second: list[str] | None,
        against: str,
        chosen: list[str],
        request: gr.Request,
        progress: gr.Progress = gr.Progress(),  # noqa: B008
    ) -> tuple[dict, list]:
        sets, scratch = sets_of(first, second, against), files.new_folder()
        flags[request.session_hash] = flag = scratch / "stop"
        try:
            with files.spared([scratch, *(Path(path).parent for path in (*(first or []), *(second or [])))]):
                pairs = jobs.fad(sets, chosen, _Stoppable(progress, flag), scratch)
        finally:
            if flags.get(request.session_hash) == flag:
                del flags[request.session_hash]
        clips = [clip for pair in pairs for clip in pair["clips"]]
        kept = [clip.pop("member") for clip in clips]
        downloads = {
            "fad.csv": csv_text(fad.table(pairs)),
            "clips.csv": csv_text(fad.clip_table(pairs)),
            "fad.json": json.dumps(pairs),
        }
        for index, (clip, member) in enumerate(zip(clips, kept, strict=True)):
            clip["index"] = index if member else None
        urls = {
            name: files.url(Path(files.write(name, text.encode("utf-8-sig" if "csv" in name else "utf-8"))))
            for name, text in downloads.items()
        }
        shown = {"pairs": pairs, "first": fad.first_shown(pairs), "nearest": fad.nearest(pairs)}
        return shown | {"leftOut": left_out(pairs), "downloads": urls}, kept

    def play(kept: list, event: gr.EventData) -> dict:
        if not kept:
            raise EmoError("These clips have expired. Please compare them again.")
        member = kept[integer("the clip", getattr(event, "index", None), 0, len(kept) - 1)]
        if not member:
            raise EmoError("Saved statistics hold no sound.")
        return gr.update(value=str(member.playable(files.new_folder())), label=member.name, visible=True)

    def example(name: str) -> gr.events.Dependency:
        async def fill() -> list[list[str]]:
            seeds = [range(side * examples.SET_SIZE, (side + 1) * examples.SET_SIZE) for side in range(2)]
            return [await examples.pieces(jobs, *pair) for pair in zip(EXAMPLES[name], seeds, strict=True)]

        return shortcuts[name].click(telling(fill), None, [a, b], api_visibility="private", concurrency_limit=4)

    starts: list[Callable] = [run.click, *(example(name).success for name in EXAMPLES)]
    running = [
        start(
            telling(compare), [a, b, reference, encoders], [view, members], api_visibility="private", **look.COMPARING
        )
        for start in starts
    ]
    stop.click(halt, cancels=running, **look.PRIVATE)
    page.unload(halt)
    view.select(telling(play), members, player, trigger_mode="always_last", **look.PRIVATE)
    return a, b
