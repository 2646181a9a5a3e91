"""Sampling with a key/value cache and classifier-free guidance. Many pieces can advance in step."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from emo.generation import controls, tokens
from emo.generation.generator import Generator, Memory
from emo.generation.ruts import Ruts
from emo.generation.taste import TASTES, Taste
from emo.generation.tokens import GAP, GAPS, PITCH, SIZES
from emo.notes import NOTE
from emo.progress import Progress, quiet

TICK = 0.05  # seconds between the times at which the path is read
RECENT = 15  # seconds of the past that pull against a new emotion
LONGEST_GAP = 1.6
UNHURRIED = 60  # a piece of fewer seconds than this winds down faster, in proportion
MOST_NOTES_A_SECOND = 120
NEVER = 1e6  # the log-odds that a forbidden class loses
_MAJOR = np.isin(np.arange(SIZES[PITCH]) % 12, (4, 9)) * 1.0 - np.isin(np.arange(SIZES[PITCH]) % 12, (3, 8))


@dataclass(frozen=True)
class Request:
    path: np.ndarray  # (n, 3): time, valence, arousal. Notes before its first time have no emotion.
    wgt_q: float
    seed: int
    seconds: float  # when the piece ends; infinite for one that goes on
    opening: np.ndarray = field(default_factory=lambda: np.zeros(0, NOTE))  # tidy notes that are already there
    salt: int = 0  # other notes, in the seed's key
    resume: tuple[float, float] = (0, np.inf)  # the span in which the first note after the opening begins

    @property
    def foreign(self) -> bool:
        """Whether the opening was not made along this path, and so has a key of its own."""
        return bool(len(self.opening) and self.opening["start"][0] < self.path[0, 0])

    @property
    def tonic(self) -> int:
        if self.foreign:
            return tokens.key(self.opening[-256:])[0]
        return int(np.random.default_rng([self.seed, 0]).integers(-4, 5))

    def points(self, times: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(times, self.path[:, 0], axis) for axis in self.path[:, 1:].T])

    def minor(self, heard: np.ndarray) -> np.ndarray:
        """The key is minor below a valence that each seed draws, so that near the axis it may be either."""
        return heard[:, 0] < np.clip(np.random.default_rng([self.seed, 1]).logistic(0, 0.1), -0.4, 0.4)


class _Pieces:
    """The tokens so far, and the controls that go with them."""

    def __init__(self, model: Generator, requests: Sequence[Request], until: np.ndarray, taste: Taste) -> None:
        times = np.arange(0, until.max() + 2 * GAPS[-1], TICK)
        tables = [self._controls(model, request, times) for request in requests]
        tables += [table | {"emotion": model.emotion(table["heard"] * taste.foil)} for table in tables]
        self.controls = {name: np.stack([table[name] for table in tables]) for name in tables[0]}
        heard, span = self.controls.pop("heard")[: len(requests)], round(RECENT / TICK)
        totals = np.pad(heard, [(0, 0), (span, 0), (0, 0)], "edge").cumsum(1)
        self.heard = np.dstack([heard, np.linalg.norm(heard - (totals[:, span:] - totals[:, :-span]) / span, axis=2)])
        self.alive = np.arange(len(requests))
        first = requests[0]
        opening = first.opening[-model.config.context * 5 // 8 :]
        self.tokens = np.zeros((len(requests), len(opening) + 256, len(SIZES)), int)
        self.onsets = np.zeros(self.tokens.shape[:2])
        self.given = self.size = max(len(opening), 1)
        self.tokens[:, : self.size] = tokens.encode(opening, first.tonic) if len(opening) else tokens.START
        self.onsets[:, : len(opening)] = opening["start"]
        self.resume, self.ruts = first.resume[0], Ruts(len(requests), taste)
        for place in range(len(opening)):
            self.ruts.strike(self.alive, self.tokens[:, place], self.onsets[:, place])

    @staticmethod
    def _controls(model: Generator, request: Request, times: np.ndarray) -> dict[str, np.ndarray]:
        points, known = request.points(times), times >= request.path[0, 0] - TICK
        heard = model.heard(points, request.wgt_q)
        minor = request.minor(heard)
        haste = max(UNHURRIED / (request.seconds - request.path[0, 0]), 1)
        if request.foreign:
            minor = np.where(known, minor, tokens.key(request.opening[-256:])[1])
        ending = controls.countdown((request.seconds - 1.5 - times) * haste)
        style = controls.STYLES.index("lakh" if model.config.band else "emopia")
        return {
            "emotion": model.emotion(heard),
            "heard": heard,
            "known": known[:, None].astype(np.float32),
            "settings": controls.settings(minor, ending, style),
        }

    def inputs(self, count: int) -> dict[str, np.ndarray]:
        """The last `count` notes of each living piece, first with the emotion and then with its foil."""
        rows, span = np.concatenate([self.alive, self.alive + len(self.tokens)]), slice(self.size - count, self.size)
        twice = rows % len(self.tokens)
        onsets = self.onsets[twice, span]
        ticks = (onsets / TICK).astype(int)
        ticks[:, -1] = np.maximum(ticks[:, -1], int(self.resume / TICK))
        inputs = {name: table[rows[:, None], ticks] for name, table in self.controls.items()}
        clock = np.empty((*onsets.shape, 2), np.float32)
        clock[..., 0], clock[..., 1] = np.arange(span.start, span.stop), onsets
        return inputs | {"tokens": self.tokens[twice, span], "clock": clock}

    def now(self) -> np.ndarray:
        """For each living piece: the valence and the arousal in effect, and how far that is from their recent mean."""
        times = np.maximum(self.onsets[self.alive, self.size - 1], self.resume)
        return self.heard[self.alive, (times / TICK).astype(int)].T

    def worn(self) -> np.ndarray:
        return self.ruts.costs(self.alive, self.tokens[:, : self.size], self.onsets[self.alive, self.size - 1])

    def append(self, notes: np.ndarray) -> None:
        if self.size == self.tokens.shape[1]:
            self.tokens, self.onsets = (np.concatenate([a, np.zeros_like(a)], 1) for a in (self.tokens, self.onsets))
        self.tokens[self.alive, self.size] = notes
        self.onsets[self.alive, self.size] = self.onsets[self.alive, self.size - 1] + GAPS[notes[:, GAP]]
        self.ruts.strike(self.alive, notes, self.onsets[self.alive, self.size])
        self.size += 1


def _first_gaps(request: Request) -> np.ndarray:
    """A piece starts at once, and an opening's last chord is whole."""
    if not len(request.opening):
        return GAPS == 0
    least, most = np.clip(np.subtract(request.resume, request.opening["start"][-1]), tokens.CHORD, LONGEST_GAP)
    return (least <= GAPS) & (max(most, least + 0.05) >= GAPS)


def sample(
    model: Generator, requests: Sequence[Request], until: Sequence[float], progress: Progress = quiet
) -> list[np.ndarray]:
    """The new notes of each request that begin before its `until`, always in whole chords.

    Only a lone request may have an opening.
    """
    stop, context = np.asarray(until, float), model.config.context
    taste = TASTES["band" if model.config.band else "piano"]
    pieces = _Pieces(model, requests, stop, taste)
    dice = [np.random.default_rng([request.seed, 2, request.salt]) for request in requests]
    sounding = np.arange(SIZES[PITCH]) + np.array([[request.tonic] for request in requests])
    unplayable = np.where((sounding >= 21) & (sounding <= 108), 0, NEVER)[:, None]
    chord = 20 if model.config.band else 8
    sizes = np.zeros(len(requests), int)
    most = pieces.given + int((stop.max() - pieces.onsets[0, pieces.size - 1] + 1) * MOST_NOTES_A_SECOND)
    memory, count = Memory(model.config, 2 * len(requests)), pieces.size
    while not sizes.all():
        progress(pieces.onsets[pieces.alive[0], pieces.size - 1] / stop[pieces.alive[0]], "Composing")
        gaps = np.tile(GAPS <= LONGEST_GAP, (len(pieces.alive), 1))
        if pieces.size > pieces.given:
            gaps[:, 0] = pieces.tokens[pieces.alive, max(pieces.size - chord + 1, 0) : pieces.size, GAP].any(1)
        else:
            gaps &= _first_gaps(requests[0])
        thrown = np.array([dice[row].random(len(SIZES)) for row in pieces.alive])
        valence, arousal, turning = pieces.now()
        keys = pieces.worn() + taste.leaning * np.maximum(-valence[:, None, None] * _MAJOR, 0)
        keys[:, 0] = 0  # drums have no mode, and repeat by nature
        choosing = {
            "gap_costs": np.where(gaps, 0, NEVER),
            "key_costs": unplayable[pieces.alive] + keys,
            "guidance": (taste.guidance + np.outer(turning, taste.urgency)).T[..., None],
            "temperature": (taste.temperature + np.column_stack([valence, arousal]) @ taste.warming).T[..., None],
            "dice": thrown.T[..., None] * 0.999999,  # so that none rounds to 1
            "least": np.array([taste.least]),
        }
        inputs = pieces.inputs(count) | {name: values.astype(np.float32) for name, values in choosing.items()}
        pieces.append(model.step(inputs, memory))
        over = (pieces.onsets[:, pieces.size - 1] >= stop) | (pieces.size > most)
        sizes[over & (sizes == 0)] = pieces.size - 1
        if over[pieces.alive].any():
            memory.keep(np.tile(~over[pieces.alive], 2))
            pieces.alive = pieces.alive[~over[pieces.alive]]
        count = 1
        if memory.length == context:  # start again from the latest half, as a training window does
            memory, count = Memory(model.config, 2 * len(pieces.alive)), context // 2
    return [
        tokens.decode(pieces.tokens[row, pieces.given : size], request.tonic, pieces.onsets[row, pieces.given - 1])
        for row, (request, size) in enumerate(zip(requests, sizes, strict=True))
    ]
