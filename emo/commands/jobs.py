"""The four jobs, and the app."""

from argparse import Namespace
from itertools import count
from pathlib import Path

from emo.commands.terminal import complain, print_json, print_table, printable, progress_bar
from emo.errors import EmoError, integer
from emo.studio import Result, Studio

MAX_COUNT = 10_000


def app(args: Namespace) -> None:
    from emo.ui.server import serve

    serve(Studio(args.device), args.host, args.port, args.open)


def generate(args: Namespace) -> None:
    from emo.stored import write_whole

    studio, seed = Studio(), args.seed
    if args.path is None and None in (args.valence, args.arousal):
        raise EmoError("give --valence and --arousal, or --path")
    for _ in range(integer("--count", args.count, 1, MAX_COUNT)):
        take = studio.generate(
            args.valence, args.arousal, args.wgt_q, args.seconds, seed, args.model, args.path, args.opening
        )
        files = {".mid": take.midi()} | ({".wav": take.wav()} if args.audio else {})
        stems = (args.out / (take.name if n == 1 else f"{take.name}({n})") for n in count(1))
        stem = next(stem for stem in stems if not any(stem.with_suffix(suffix).exists() for suffix in files))
        args.out.mkdir(parents=True, exist_ok=True)
        for suffix, content in files.items():
            write_whole(stem.with_suffix(suffix), content)
            print(stem.with_suffix(suffix))
        seed = take.seed + 1


def _print_heard(result: Result) -> None:
    def row(name: str, own: Result) -> list[str]:
        quadrant = f"{own['quadrant']} ({own['probabilities'][own['quadrant']]:.0%})"
        brief = f"hears only {own['hears']:g} s" if own.get("hears") else ""
        return [f"  {name}", f"{own['valence']:+.2f}", f"{own['arousal']:+.2f}", own["mood"], quadrant, brief]

    heard = {"ensemble": result["ensemble"], **result["encoders"]}
    header = [result["file"], "valence", "arousal", "mood", "quadrant", ""]
    print_table([header, *(row(*pair) for pair in heard.items())])


def recognize(args: Namespace) -> None:
    """A bad file fails the command, but the other files are still heard."""
    studio, results, failed = Studio(args.device), [], 0
    studio.registry.select(args.encoders)
    for file in args.files:
        try:
            results.append(studio.recognize(file, args.encoders))
        except EmoError as error:
            complain(error)
            failed += 1
            continue
        if not args.json:
            _print_heard(results[-1])
    for reason in dict.fromkeys(reason for result in results for reason in result["skipped"].values()):
        complain(reason)
    if args.json and results:
        print_json(results)
    if failed:
        raise SystemExit(1)


def _print_curves(result: Result) -> None:
    """A row every 5 s, and one wherever a silence begins or ends."""
    rows, silent = [["time", "valence", "arousal", "mood"]], result["silent"]
    for step, time in enumerate(result["time"]):
        edge = step == 0 or silent[step] != silent[step - 1]
        if edge or (step % 10 == 0 and not silent[step]):
            point = ["" if silent[step] else f"{result[axis][step]:+.2f}" for axis in ("valence", "arousal")]
            rows.append([f"{time:g} s", *point, result["mood"][step]])
    print_table(rows)
    for turn in result["turning_points"]:
        print(f"At {turn['time']:g} s it turns {turn['change']}.")


def _print_scores(scored: Result) -> None:
    def cells(own: Result) -> list[str]:
        return ["-" if own["r"] is None else f"{own['r']:+.2f}", f"{own['rmse']:.2f}"]

    print(f"Against the ratings, over {scored['steps']} half-second steps:")
    rows = [[name, *cells(own["valence"]), *cells(own["arousal"])] for name, own in scored["scores"].items()]
    print_table([["method", "valence r", "RMSE", "arousal r", "RMSE"], *rows])


def track(args: Namespace) -> None:
    from emo.results import path_csv
    from emo.tracking.ratings import read_ratings

    if args.ratings and args.csv:
        raise EmoError("--csv prints only the path; leave it out, or use --json, to see the scores for --ratings")
    ratings = read_ratings(args.ratings) if args.ratings else None  # first, so that a bad file costs no wait
    studio = Studio(args.device)
    result = studio.track(args.file, args.method, args.genre, not args.causal, baselines=ratings is not None)
    if ratings is not None:
        result["ratings"] = studio.score_ratings(result, ratings)
    for reason in result["skipped"]:
        complain(reason)
    if args.json:
        print_json(result)
    elif args.csv:
        print(path_csv(result), end="")
    else:
        print(f"{printable(args.file.name)}: {result['method']} on {', '.join(result['encoders'])}")
        _print_curves(result)
        if "ratings" in result:
            _print_scores(result["ratings"])


def _print_pairs(results: list[Result]) -> None:
    from emo.fad import nearest

    def folder_row(result: Result) -> list[str]:
        differ = "yes" if result["distinguishable"] else "no"
        test = "cannot tell" if result["p"] is None else f"{differ} (p = {result['p']:.2g})"
        return [result["a"], result["b"], f"{result['average']:.4g}", f"{result['scale_free']:.3f}", test]

    of_folders = [result for result in results if any(result["folder_of"].values())]
    of_wholes = [result for result in results if not any(result["folder_of"].values())]
    for result in of_wholes:
        print(printable(result["verdict"]))
        rows = [[f"  {name}", f"{own['fad']:.4g}", f"{own['share']:.0%}"] for name, own in result["encoders"].items()]
        print_table([["  encoder", "FAD", "share"], *rows, ["  average", f"{result['average']:.4g}", ""]])
    if of_folders:
        print_table([["set", "against", "FAD", "scale-free", "more than chance"], *map(folder_row, of_folders)])
    said = {note for result in of_wholes for note in result["notes"]}
    for note in sorted({note for result in of_folders for note in result["notes"]} - said):
        print(printable(note))
    for name, ranks in sorted(nearest(results).items()):
        if len(ranks) > 1:
            print(printable(f"{name} is nearest to {ranks[0]}."))


def fad(args: Namespace) -> None:
    from emo.fad import table
    from emo.results import left_out
    from emo.tables import csv_text

    studio, sets = Studio(args.device), [Path(name) if Path(name).exists() else name for name in args.sets]
    if (args.save and len(sets) != 1) or (args.clips and len(sets) != 2):
        raise EmoError("--save takes one set, and --clips takes two")
    if args.save and args.save.exists():
        raise EmoError(f"{args.save} exists already; move it away or choose another name")
    with progress_bar() as progress:
        if args.save:
            saved = studio.save_statistics(sets[0], args.save, args.encoders, progress)
        elif args.clips:
            results = studio.clip_fads(sets[0], sets[1], args.encoders, progress)
        else:
            results = studio.fad(sets, args.encoders, progress)
    if args.save:
        for reason in (*saved["skipped_files"], *saved["skipped_encoders"].values(), *saved["notes"]):
            complain(reason)
        print_json(saved) if args.json else print(
            f"{args.save}: {saved['count']} clips, {', '.join(saved['encoders'])}"
        )
    elif args.clips:
        print_json(results) if args.json else print(csv_text(results), end="")
    else:
        for reason in left_out(results):
            complain(reason)
        if args.json:
            print_json(results)
        elif args.csv:
            print(csv_text(table(results)), end="")
        else:
            _print_pairs(results)
