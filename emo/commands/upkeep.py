"""Downloads, training and studies."""

import json
from argparse import Namespace

from emo import studies
from emo.commands.terminal import complain, print_json, print_table, progress_bar
from emo.errors import EmoError
from emo.paths import home_dir
from emo.studio import Studio


def _stop_on_faults(studio: Studio) -> None:
    for fault in studio.faults.values():
        complain(fault)
    if studio.faults:
        raise SystemExit(1)


def encoders(args: Namespace) -> None:
    studio = Studio(args.device)
    named = [encoder.name for encoder, _ in studio.registry.select(args.names or list(studio.registry.families))]
    if args.download or args.check:
        studio.warm_up(args.names or None, compute=args.check)
    rows = [row for row in studio.encoders() if row["name"] in named]
    if args.json:
        print_json(rows)
    else:
        lines = [
            [r["name"] + "*" * r["default"], r["state"], r["megabytes"], "yes" if r["head"] else "no", r["licence"]]
            for r in rows
        ]
        print_table([["encoder (*default)", "state", "MB", "head", "licence"], *lines])
    _stop_on_faults(studio)


def prepare(args: Namespace) -> None:
    from emo.generation import library

    studio = Studio(args.device)
    names = [*studio.registry.default, *(args.encoders or [])]
    studio.warm_up(names)
    _stop_on_faults(studio)
    takes = [studio.generate(0.5, 0.5, seconds=5, model=model) for model in library.names()]
    print(f"Generate: {', '.join(library.names())}")
    print(f"Recognise: {', '.join(studio.recognize(takes[0], names)['encoders'])}")
    print(f"Track: {', '.join(studio.track(takes[0])['encoders'])}")
    print(f"Compare: {', '.join(studio.fad([takes[:1], takes[1:]], names)[0]['encoders'])}")
    print("The app is ready to run with no network.")


def data(args: Namespace) -> None:
    from emo.datasets import deam, emomusic, emopia, four_quadrants, lakh, mirex, pianos, vgmidi

    modules = (emomusic, mirex, four_quadrants, deam, emopia, vgmidi, lakh)
    sources = {source.name: source for source in (*(module.SOURCE for module in modules), *pianos.SOURCES)}
    if unknown := set(args.names) - set(sources):
        raise EmoError(f"there is no data set {', '.join(sorted(unknown))}; choose from {', '.join(sources)}")
    for source in (sources[name] for name in args.names):
        print(f"{source.name}: by {source.credit}. Licence: {source.licence}", flush=True)
        with progress_bar() as progress:
            folder = source.folder(progress)
        print(folder)
    if not args.names:
        rows = [[s.name, "here" if s.present else "absent", s.licence, s.credit] for s in sources.values()]
        print_table([["data set", "state", "licence", "credit"], *rows])


def fit(args: Namespace) -> None:
    from emo import recognition, tracking
    from emo.fad.corpora import build_references
    from emo.generation.recipes import fit_judge

    registry = Studio(args.device).registry
    others = {
        "tracker": lambda progress: tracking.fit(registry, home_dir() / "tracker", progress),
        "references": lambda progress: build_references(registry, home_dir(), args.encoders, progress),
        "judge": fit_judge,
    }
    if args.labels and args.name in others:
        raise EmoError("--labels goes with an encoder's name")
    with progress_bar() as progress:
        if args.name in others:
            others[args.name](progress)
            text = f"Installed in {home_dir() / args.name}"
        else:
            text = json.dumps(recognition.fit(registry, args.name, progress, args.labels), indent=2)
    print(text)


def train(args: Namespace) -> None:
    from emo.compute import pick_device
    from emo.generation import recipes

    with progress_bar() as progress:
        card = recipes.train(args.name, pick_device(args.device), args.labels, args.base, args.steps, progress)
    print(json.dumps(card, indent=2))


def study(args: Namespace) -> None:
    if args.figure and args.name != "mediaeval":
        raise EmoError("only mediaeval draws a figure; the Recognise tab shows the charts of figure1")
    if args.stored:
        result = studies.stored(args.name)
    else:
        with progress_bar() as progress:
            result = studies.run(args.name, Studio(args.device).registry, progress, args.count)
    print_json(result) if args.json else print(studies.report(args.name, result))
    if args.figure:
        from emo.studies.mediaeval_figure import svg

        with args.figure.open("x", encoding="utf-8") as file:
            file.write(svg(result["figure_1"]))
