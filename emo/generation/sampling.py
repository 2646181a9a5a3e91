"""Sampling with a key/value cache and classifier-free guidance. Many pieces can advance in step."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from emo.generation import tokens
from emo.generation.batches import STYLES
from emo.generation.model import Inputs, Model, countdown
from emo.generation.tokens import GAP, GAPS, PART, PIANO, PITCH, SIZES
from emo.notes import NOTE

TICK = 0.05  # seconds between the times at which the path is read
LONGEST_GAP = 1.6
MOST_NOTES_A_SECOND = 120
RECENT, OFTEN = 40, 5
CPU = torch.device("cpu")
_KEYS = SIZES[PART] * SIZES[PITCH]
_LATER = np.arange(8, RECENT)
_EARLIER = _LATER - np.arange(1, 9)[:, None]  # the same places, one cycle of 1 to 8 notes before


@dataclass(frozen=True)
class Taste:
    guidance: tuple[float, ...] = (1.5, 1.0, 1.5, 1.5, 1.5)  # for each field; 1 is none
    temperature: tuple[float, ...] = (0.9, 1.0, 0.95, 0.95, 0.9)
    least: float = 0.02  # a class less likely than this share of the likeliest is never drawn
    boredom: float = 0.5  # the log-odds that a pitch loses for each use past OFTEN among the last RECENT notes


TASTE = Taste()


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

    def __init__(self, model: Model, requests: Sequence[Request], until: np.ndarray) -> None:
        self.style = STYLES.index("lakh" if model.config.band else "emopia")
        times = np.arange(0, until.max() + 2 * GAPS[-1], TICK)
        tables = [self._controls(model, request, times) for request in requests]
        self.controls = {name: np.stack([table[name] for table in tables]) for name in tables[0]}
        self.alive = np.arange(len(requests))
        first = requests[0]
        opening = first.opening[-model.config.context * 5 // 8 :]
        self.tokens = np.zeros((len(requests), len(opening) + 256, len(SIZES)), int)
        self.onsets = np.zeros(self.tokens.shape[:2])
        self.given = self.size = max(len(opening), 1)
        self.tokens[:, : self.size] = tokens.encode(opening, first.tonic) if len(opening) else tokens.START
        self.onsets[:, : len(opening)] = opening["start"]
        self.resume = first.resume[0]

    @staticmethod
    def _controls(model: Model, request: Request, times: np.ndarray) -> dict[str, np.ndarray]:
        points, known = request.points(times), times >= request.path[0, 0] - TICK
        minor = request.minor(model.conditioning.heard(points, request.wgt_q))
        if request.foreign:
            minor = np.where(known, minor, tokens.key(request.opening[-256:])[1])
        return {
            "emotion": model.conditioning.control(points, request.wgt_q),
            "known": known,
            "minor": minor.astype(int),
            "ending": countdown(request.seconds - 1.5 - times),
        }

    def inputs(self, count: int) -> Inputs:
        """The last `count` notes of each living piece, first with the emotion and then without."""
        rows, span = np.tile(self.alive, 2), slice(self.size - count, self.size)
        onsets = self.onsets[rows, span]
        ticks = (onsets / TICK).astype(int)
        ticks[:, -1] = np.maximum(ticks[:, -1], int(self.resume / TICK))
        controls = {name: table[rows[:, None], ticks] for name, table in self.controls.items()}
        controls["known"][len(self.alive) :] = False
        clock = np.stack([np.broadcast_to(np.arange(span.start, span.stop), onsets.shape), onsets], -1)
        return Inputs.of(CPU, self.tokens[rows, span], clock=clock, style=np.full_like(ticks, self.style), **controls)

    def overused(self) -> np.ndarray:
        """(living, parts, pitches): how far each key is in a rut, by its many uses or as the next of a short cycle."""
        recent = self.tokens[self.alive, max(self.size - RECENT, 0) : self.size]
        keys = np.minimum(recent[..., PART] * SIZES[PITCH] + recent[..., PITCH], _KEYS)  # START is no key
        uses = np.bincount((keys + (_KEYS + 1) * np.arange(len(keys))[:, None]).ravel(), None, (_KEYS + 1) * len(keys))
        excess = np.maximum(uses.reshape(len(keys), -1) - OFTEN, 0)
        if keys.shape[1] == RECENT:
            rows, periods = (keys[:, _EARLIER] == keys[:, None, _LATER]).all(-1).nonzero()
            excess[rows, keys[rows, -1 - periods]] += RECENT
        excess[:, : SIZES[PITCH]] = 0  # drums repeat by nature
        return excess[:, :-1].reshape(len(keys), SIZES[PART], -1)

    def append(self, notes: np.ndarray) -> None:
        if self.size == self.tokens.shape[1]:
            self.tokens, self.onsets = (np.concatenate([a, np.zeros_like(a)], 1) for a in (self.tokens, self.onsets))
        self.tokens[self.alive, self.size] = notes
        self.onsets[self.alive, self.size] = self.onsets[self.alive, self.size - 1] + GAPS[notes[:, GAP]]
        self.size += 1


def _first_gaps(request: Request) -> np.ndarray:
    """A piece starts at once, and an opening's last chord is whole."""
    if not len(request.opening):
        return GAPS == 0
    least, most = np.clip(np.subtract(request.resume, request.opening["start"][-1]), tokens.CHORD, LONGEST_GAP)
    return (least <= GAPS) & (max(most, least + 0.05) >= GAPS)


def _draw(logits: np.ndarray, costs: np.ndarray | float, field: int, dice: np.ndarray, taste: Taste) -> np.ndarray:
    guided, free = logits.reshape(2, len(dice), -1)
    score = (free + taste.guidance[field] * (guided - free) - costs) / taste.temperature[field]
    odds = np.exp(score - score.max(1, keepdims=True))
    total = (odds * (odds >= taste.least)).cumsum(1)
    return (total <= dice[:, None] * total[:, -1:]).sum(1)


def _next_notes(
    model: Model, state: torch.Tensor, gaps: np.ndarray, keys: np.ndarray, dice: np.ndarray, taste: Taste
) -> np.ndarray:
    """`gaps` and `keys` are the log-odds that each gap, and each part's pitches, lose."""
    notes = np.full(dice.shape, PIANO)
    for index in range(len(SIZES)):
        if index:
            state = model.after(state, index - 1, torch.from_numpy(np.concatenate([notes[:, index - 1]] * 2)))
        if index != PART or model.config.band:
            logits = model.logits(state, index).numpy()
            costs = gaps if index == GAP else keys[np.arange(len(keys)), notes[:, PART]] if index == PITCH else 0.0
            notes[:, index] = _draw(logits, costs, index, dice[:, index], taste)
    return notes


@torch.inference_mode()
def sample(model: Model, requests: Sequence[Request], until: Sequence[float], taste: Taste = TASTE) -> list[np.ndarray]:
    """The new notes of each request that begin before its `until`, always in whole chords.

    Only a lone request may have an opening.
    """
    stop, context = np.asarray(until, float), model.config.context
    pieces = _Pieces(model, requests, stop)
    dice = [np.random.default_rng([request.seed, 2, request.salt]) for request in requests]
    sounding = np.arange(SIZES[PITCH]) + np.array([[request.tonic] for request in requests])
    unplayable = np.where((sounding >= 21) & (sounding <= 108), 0, np.inf)[:, None]
    chord = 20 if model.config.band else 8
    sizes = np.zeros(len(requests), int)
    most = pieces.given + int((stop.max() - pieces.onsets[0, pieces.size - 1] + 1) * MOST_NOTES_A_SECOND)
    cache, count = model.new_cache(2 * len(requests)), pieces.size
    while not sizes.all():
        state = model(pieces.inputs(count), cache)[:, -1]
        gaps = np.tile(GAPS <= LONGEST_GAP, (len(pieces.alive), 1))
        if pieces.size > pieces.given:
            gaps[:, 0] = pieces.tokens[pieces.alive, max(pieces.size - chord + 1, 0) : pieces.size, GAP].any(1)
        else:
            gaps &= _first_gaps(requests[0])
        thrown = np.array([dice[row].random(len(SIZES)) for row in pieces.alive])
        keys = unplayable[pieces.alive] + taste.boredom * pieces.overused()
        pieces.append(_next_notes(model, state, np.where(gaps, 0, np.inf), keys, thrown, taste))
        over = (pieces.onsets[:, pieces.size - 1] >= stop) | (pieces.size > most)
        sizes[over & (sizes == 0)] = pieces.size - 1
        count = 1
        if cache.length == context:  # start again from the latest half, as a training window does
            pieces.alive, count = np.flatnonzero(sizes == 0), context // 2
            cache = model.new_cache(2 * len(pieces.alive))
    return [
        tokens.decode(pieces.tokens[row, pieces.given : size], request.tonic, pieces.onsets[row, pieces.given - 1])
        for row, (request, size) in enumerate(zip(requests, sizes, strict=True))
    ]
