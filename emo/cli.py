"""The `emo` command's arguments. It imports no model, so that help is instant; `emo.commands` does the work."""

import argparse
import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from emo.errors import EmoError
from emo.studies import STUDIES


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser("emo", description="Generate, recognise, track and compare emotion in music.")
    root.set_defaults(device=None)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, device: bool = True, json: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        if device:
            sub.add_argument("--device", help="cuda, mps or cpu (default: the first that is there)")
        if json:
            sub.add_argument("--json", action="store_true", help="print only JSON")
        return sub

    def encoders(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--encoders", type=_names, metavar="A,B", help="names from `emo encoders`")

    sub = command("app", "serve the web app")
    sub.add_argument("--host", help="the address to listen on (default: loopback)")
    sub.add_argument("--port", type=int, help="default: the first free one from 7860")
    sub.add_argument("--open", action="store_true", help="open the page in a browser")

    sub = command("generate", "compose pieces at a point of the plane, or along a path", device=False)
    sub.add_argument("--valence", type=float, help="-1 (negative) to 1 (positive)")
    sub.add_argument("--arousal", type=float, help="-1 (still) to 1 (lively)")
    sub.add_argument("--path", type=Path, help="a CSV of time,valence,arousal, as `emo track --csv` prints")
    sub.add_argument("--wgt-q", type=float, help="0 to 1: the pull of the quadrant's centre (default 0.5; on a path 0)")
    sub.add_argument("--seconds", type=float, help="default 30, or the path's last time")
    sub.add_argument("--seed", type=int, help="the first piece's seed; each further piece takes the next")
    sub.add_argument("--count", type=int, default=1, help="how many pieces")
    sub.add_argument("--model", default="piano", help="piano, band, midiemo, emogen or one of your own")
    sub.add_argument("--opening", type=Path, help="a MIDI file to go on from")
    sub.add_argument("--audio", action="store_true", help="write a WAV file beside each MIDI file")
    sub.add_argument("--out", type=Path, required=True, metavar="DIR")

    sub = command("recognize", "place audio or MIDI files on the plane", json=True)
    sub.add_argument("files", type=Path, nargs="+", metavar="FILE")
    encoders(sub)

    sub = command("track", "follow a song's valence and arousal at 2 Hz", json=True)
    sub.add_argument("file", type=Path, metavar="FILE")
    sub.add_argument("--method", default="kbf", help="kbf, or a baseline from docs/tracking.md")
    sub.add_argument("--genre", help="use the filter of one genre cluster")
    sub.add_argument("--causal", action="store_true", help="leave out the backward smoothing pass")
    sub.add_argument("--csv", action="store_true", help="print time,valence,arousal")
    sub.add_argument("--ratings", type=Path, metavar="FILE.csv", help="score each method on listeners' ratings")

    sub = command("fad", "measure the Fréchet Audio Distance between sets", json=True)
    sub.add_argument("sets", nargs="+", metavar="SET", help="a folder, a zip, saved statistics, emomusic or emopia")
    encoders(sub)
    sub.add_argument("--csv", action="store_true", help="print a row for each pair and encoder")
    sub.add_argument("--clips", action="store_true", help="score each file of the first set against the second")
    sub.add_argument("--save", type=Path, metavar="FILE.npz", help="save one set's statistics instead")

    sub = command("encoders", "list the encoders, or download and check them", json=True)
    sub.add_argument("names", nargs="*", metavar="NAME")
    sub.add_argument("--download", action="store_true", help="the named encoders, or else the default set")
    sub.add_argument("--check", action="store_true", help="download them and run each on a test signal")

    encoders(command("prepare", "download and check all that the app needs, before a talk with no network"))

    sub = command("data", "list the public data sets, or download those named", device=False)
    sub.add_argument("names", nargs="*", metavar="NAME")

    sub = command("fit", "fit and install an encoder's head, the tracker or the FAD references")
    sub.add_argument("name", metavar="ENCODER|tracker|references|judge")
    sub.add_argument("--labels", type=Path, help="a CSV of file,valence,arousal: fit a head on your own audio")
    encoders(sub)

    sub = command("train", "train and install a generator; a stopped run goes on where it was")
    sub.add_argument("name", help="primer, backbone, piano, band, midiemo, emogen, or a new name with --labels")
    sub.add_argument("--labels", type=Path, help="a CSV of file,valence,arousal: tune on your own MIDI")
    sub.add_argument("--base", default="piano", help="with --labels, the model to start from")
    sub.add_argument("--steps", type=int)

    sub = command("study", "reproduce a table or figure", json=True)
    sub.add_argument("name", choices=STUDIES)
    sub.add_argument("--stored", action="store_true", help="show the stored result instead of running")
    sub.add_argument("--count", type=int, help="for control and table3, the number of pieces for each quadrant")
    sub.add_argument("--figure", type=Path, metavar="FILE.svg", help="for mediaeval, also draw the paper's Figure 1")
    return root


def main(argv: Sequence[str] | None = None) -> None:
    args = parser().parse_args(argv)
    gc.set_threshold(50_000)  # or a quarter of a short job is spent searching the libraries' objects for garbage
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files are removed
    from emo import commands

    try:
        getattr(commands, args.command)(args)
    except (EmoError, OSError) as error:
        sys.exit(f"emo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
