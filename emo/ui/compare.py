"""The Compare tab. Its view is sent one piece of news at a time, and `assets/js/comparing.js` keeps the state."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator
from html import unescape
from pathlib import Path
from typing import Any

import gradio as gr

from emo import fad
from emo.errors import EmoError, integer
from emo.results import left_out
from emo.studio import Result
from emo.tables import csv_text
from emo.ui import examples, files, look
from emo.ui.background import running
from emo.ui.compare_sides import MAY_REPLACE, Side, side
from emo.ui.jobs import Jobs, telling, told

NO_REFERENCE = "None"
EXAMPLES = {"Joyful against sad": ("Joyful", "Sad"), "Calm against calm": ("Calm", "Calm")}
Paths = list[str] | None


def sets_of(a: Paths, b: Paths, reference: str | None) -> list:
    """A side with one file, such as a zip, takes its name."""
    sides = {name: list(map(files.unexpired, paths)) for name, paths in (("Set A", a), ("Set B", b)) if paths}
    sets = [paths[0] if len(paths) == 1 else (name, paths) for name, paths in sides.items()]
    if reference not in (None, NO_REFERENCE, *fad.CORPORA):
        raise EmoError(f"the reference is one of {', '.join(fad.CORPORA)}")
    if not sets:
        raise EmoError("Give two sets, or one set and a reference, or one zip with a folder for each set.")
    return sets if reference in (None, NO_REFERENCE) else [*sets, reference]


def folders_of(*sides: Paths) -> list[Path]:
    return [Path(path).parent for paths in sides for path in paths or []]


def _news(**news: Any) -> dict:
    """The page would not notice a value that equals the last one."""
    return news | {"nonce": secrets.token_hex(4)}


def _key(*inputs: object) -> str:
    return hashlib.sha256(json.dumps([each or None for each in inputs]).encode()).hexdigest()


def _shown(pairs: list[Result]) -> tuple[dict, list]:
    """What the view shows of a comparison, and the members that its clips' indices stand for."""
    clips = [clip for pair in pairs for clip in pair["clips"]]
    members = [clip.pop("member") for clip in clips]
    downloads = {
        "fad.csv": csv_text(fad.table(pairs)).encode("utf-8-sig"),
        "clips.csv": csv_text(fad.clip_table(pairs)).encode("utf-8-sig"),
        "fad.json": json.dumps(pairs).encode(),
    }
    for index, (clip, member) in enumerate(zip(clips, members, strict=True)):
        clip["index"] = index if member else None
    urls = {name: files.url(Path(files.write(name, content))) for name, content in downloads.items()}
    ranked = {"first": fad.first_shown(pairs), "nearest": fad.nearest(pairs)}
    return {"pairs": pairs, "leftOut": left_out(pairs), "downloads": urls} | ranked, members


def _reported(job: Callable[..., Iterator]) -> Callable[..., Iterator]:
    """A job with the view as the first of two outputs, where its fault is then shown."""

    def reported(*inputs: Any) -> Iterator:
        try:
            with told():
                yield from job(*inputs)
        except gr.Error as error:
            yield _news(error=unescape(error.message)), gr.skip()

    return reported


def _progress(latest: dict) -> tuple:
    return _news(progress=latest), gr.skip()


def _play(members: list, event: gr.EventData) -> dict:
    if not members:
        raise EmoError("These clips have expired. Please compare them again.")
    member = members[integer("the clip", getattr(event, "index", None), 0, len(members) - 1)]
    if not member:
        raise EmoError("Saved statistics hold no sound.")
    files.unexpired(member.path)
    return _news(sound={"name": member.name, "url": files.url(member.playable(files.new_folder()))})


def _comparing(jobs: Jobs, first: Paths, second: Paths, against: str, chosen: list[str]) -> Iterator:
    sets, scratch = sets_of(first, second, against), files.new_folder()
    with files.spared([scratch, *folders_of(first, second)]):
        pairs = yield from running(lambda progress: jobs.fad(sets, chosen, progress, scratch), _progress)
    shown, members = _shown(pairs)
    yield _news(result=shown | {"key": _key(first, second, against, chosen)}), members


def _saving(jobs: Jobs, name: str, paths: Paths, chosen: list[str]) -> Iterator:
    if not paths:
        raise EmoError(f"{name} has no files.")
    music, target = (name, list(map(files.unexpired, paths))), files.new_folder() / "statistics.npz"
    with files.spared([target.parent, *folders_of(paths)]):
        about = yield from running(lambda progress: jobs.statistics(music, chosen, progress, target), _progress)
    faults = [*about["skipped_files"], *about["skipped_encoders"].values()]
    label = f"Statistics of {about['count']} clips by {', '.join(about['encoders'])}"
    label = ". ".join([". Left out: ".join([label, *faults[:3]]), " ".join(about["notes"])]).strip()
    yield _news(), gr.update(value=str(target), visible=True, label=label)


def _example(jobs: Jobs, button: gr.Button, moods: tuple[str, str], sides: list[Side]) -> gr.State:
    """The button fills both sides. The count that is returned then goes up."""
    filled, agreed, boxes = gr.State(0), gr.Checkbox(visible=False), [each.box for each in sides]

    async def fill(_: None, __: None, replace: bool, count: int) -> object:
        if not replace:
            return gr.skip()
        seeds = [range(n * examples.SET_SIZE, (n + 1) * examples.SET_SIZE) for n in range(2)]
        return *[await examples.pieces(jobs, *pair) for pair in zip(moods, seeds, strict=True)], count + 1

    ask = f"(a, b) => [null, null, ({MAY_REPLACE})(a, b), null]"
    options: dict[str, Any] = {"js": ask, "api_visibility": "private", "concurrency_limit": 4}
    button.click(telling(fill), [*boxes, agreed, filled], [*boxes, filled], **options)
    return filled


def tab(jobs: Jobs) -> tuple[gr.File, gr.File]:
    gr.Markdown("How far apart are two sets of music by Fréchet Audio Distance, and is that more than chance?")
    with gr.Row():
        a, b = sides = [side(jobs, "Set A", "Joyful"), side(jobs, "Set B", "Sad")]
    with gr.Accordion("Encoders", open=False):
        encoders = look.encoder_choice(jobs.studio.encoders(), heads=False)
    with gr.Row(equal_height=True):
        choices = [(f"Also {name}'s quadrants", name) for name in fad.CORPORA]
        reference = gr.Dropdown([("No reference", NO_REFERENCE), *choices], label="Reference", container=False)
        run, stop = gr.Button("Compare", variant="primary"), gr.Button("Stop", min_width=80, scale=0)
        shortcuts = [gr.Button(f"Example: {name.lower()}", size="sm") for name in EXAMPLES]
    view, members = look.view("compare"), gr.State([], time_to_live=files.KEEP_SECONDS)
    inputs: list[Any] = [a.box, b.box, reference, encoders]
    at_once: dict[str, Any] = look.PRIVATE | {"queue": False}

    def queued(triggers: list, job: Callable[..., Iterator], given: list, output: Any) -> Any:
        waiting = gr.on(triggers, lambda: _news(waiting=True), None, view, **at_once)
        event = waiting.then(_reported(job), given, [view, output], **look.PRIVATE, **look.COMPARING)
        event.failure(_news, None, view, **at_once)
        return event

    def saver(own: Side) -> Any:
        event = queued([own.save.click], lambda *given: _saving(jobs, own.name, *given), [own.box, encoders], own.saved)
        gr.on([own.box.change, encoders.change], lambda: gr.update(visible=False), None, own.saved, **at_once)
        return event

    filled = [_example(jobs, *pair, sides) for pair in zip(shortcuts, EXAMPLES.values(), strict=True)]
    starts = [run.click, *(count.change for count in filled)]
    events = [queued(starts, lambda *given: _comparing(jobs, *given), inputs, members), *map(saver, sides)]
    stop.click(lambda: _news(stop=True), None, view, cancels=events, **at_once)
    changes = [each.change for each in inputs]
    gr.on(changes, lambda *given: _news(inputs=_key(*given)), inputs, view, trigger_mode="always_last", **at_once)
    view.select(telling(_play), members, view, trigger_mode="always_last", **look.PRIVATE)
    return a.box, b.box
