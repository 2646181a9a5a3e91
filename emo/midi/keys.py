"""When each note of a MIDI file sounds, given the keys, pedals and volume of its channel.

A place is an index among one channel's messages, and the place after the last stands for never.
"""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from emo.midi.programs import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    EXPRESSION,
    RESET_CONTROLLERS,
    SOSTENUTO,
    SUSTAIN,
    VOLUME,
    is_control,
)
from emo.midi.smf import CONTROL, NOTE_OFF, NOTE_ON, PROGRAM

UNRELEASED = 1.0  # the seconds that a key which never comes up is held, if the piece ends sooner


@dataclass(frozen=True)
class Performance:
    """A file's resolved messages, and a column for each property of the notes that are heard."""

    messages: np.ndarray
    strike: np.ndarray  # the index of the note's NOTE_ON
    end: np.ndarray  # in seconds
    program: np.ndarray
    bank: np.ndarray

    def timeline(self) -> np.ndarray:
        """The messages, with a NOTE_OFF at the end of each note in place of the file's own and its pedals."""
        messages = self.messages
        is_kept = (messages["kind"] > NOTE_ON) & ~is_control(messages, SUSTAIN, SOSTENUTO, ALL_NOTES_OFF)
        is_kept[self.strike] = True
        kept = np.flatnonzero(is_kept)
        order = np.argsort(self.end, kind="stable")
        releases = messages[self.strike[order]]
        releases["time"], releases["kind"] = self.end[order], NOTE_OFF
        before = np.maximum(np.searchsorted(messages["time"], releases["time"]), self.strike[order] + 1)
        return np.insert(messages[kept], np.searchsorted(kept, before), releases)


def _next(places: np.ndarray, after: np.ndarray, never: int) -> np.ndarray:
    return np.append(places, never)[np.searchsorted(places, after, "right")]


def _release_places(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of each NOTE_ON, and of its NOTE_OFF.

    Notes that overlap on one key are released in the order in which they were struck. That would shift every later
    note of a key that lacks a NOTE_OFF, so there each note takes the first that follows it.
    """
    kinds, pitches = part["kind"], part["number"]
    strikes, places = np.flatnonzero(kinds == NOTE_ON), np.flatnonzero(kinds <= NOTE_ON)
    releases = [len(part)] * len(strikes)
    down: defaultdict[int, deque[int]] = defaultdict(deque)
    count = 0
    for place, kind, pitch in zip(places.tolist(), kinds[places].tolist(), pitches[places].tolist(), strict=True):
        if kind == NOTE_ON:
            down[pitch].append(count)
            count += 1
        elif waiting := down[pitch]:
            releases[waiting.popleft()] = place
    found = np.array(releases)
    for pitch in (pitch for pitch, waiting in down.items() if waiting):
        own = pitches[strikes] == pitch
        found[own] = _next(np.flatnonzero((kinds == NOTE_OFF) & (pitches == pitch)), strikes[own], len(part))
    return strikes, found


def _next_strikes(starts: np.ndarray, pitches: np.ndarray) -> np.ndarray:
    """When each note's key is next struck, or infinity. The notes are in order of onset."""
    by_key = np.argsort(pitches, kind="stable")
    start, pitch = starts[by_key], pitches[by_key]
    is_new = np.append(True, (start[1:] != start[:-1]) | (pitch[1:] != pitch[:-1]))
    following = _next(np.flatnonzero(is_new), np.arange(len(start)), 0)
    again = (following > 0) & (pitch[following] == pitch)
    times = np.empty_like(starts)
    times[by_key] = np.where(again, start[following], np.inf)
    return times


def _held(presses: np.ndarray, lifts: np.ndarray, ends: np.ndarray, never: int) -> np.ndarray:
    """The ends, or the next lift for those that come while a pedal is down."""
    is_down = np.searchsorted(presses, ends) > np.searchsorted(lifts, ends, "right")
    return np.where(is_down, _next(lifts, ends, never), ends)


class _Controls:
    """The controllers of one channel."""

    def __init__(self, part: np.ndarray) -> None:
        self.times, self.never = part["time"], len(part)
        self.places = np.flatnonzero(part["kind"] == CONTROL)
        self.numbers, self.values = part["number"][self.places], part["value"][self.places]
        self.sent = set(self.numbers.tolist())

    def switch(self, number: int, least: int, default: bool) -> tuple[np.ndarray, np.ndarray]:
        """The places where the controller turns on, by reaching `least`, and those where it turns off."""
        resets = (self.numbers == RESET_CONTROLLERS) & (number != VOLUME)
        sets = (self.numbers == number) | resets
        is_on = np.append(default, np.where(resets, default, self.values >= least)[sets])
        places = self.places[sets]
        return places[is_on[1:] & ~is_on[:-1]], places[~is_on[1:] & is_on[:-1]]

    def cut(self, number: int, strikes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The ends, unless that message comes first."""
        if number not in self.sent:
            return ends
        return np.minimum(ends, _next(self.places[self.numbers == number], strikes, self.never))

    def sostenuto(self, strikes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The ends, put off until the pedal lifts for the keys that were down when it was pressed."""
        if SOSTENUTO not in self.sent:
            return ends
        presses, lifts = self.switch(SOSTENUTO, 64, False)
        is_caught = _next(presses, strikes, self.never) < ends
        return np.where(is_caught, _held(presses, lifts, ends, self.never), ends)

    def sustain(self, strikes: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The ends, put off until the pedal lifts.

        As on a piano, it catches a key that rises at the instant of the press. Where that instant also has a lift or a
        new note, the harmony changes, and the order of the messages decides.
        """
        if SUSTAIN not in self.sent:
            return ends
        presses, lifts = self.switch(SUSTAIN, 64, False)
        is_change = np.isin(self.times[presses], self.times[np.append(lifts, strikes)])
        earliest = np.searchsorted(self.times, self.times[presses]) - 1
        return _held(np.where(is_change, presses, earliest), lifts, ends, self.never)

    def audible(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether volume and expression are both above 0 at some time in each span of seconds."""
        heard = np.ones(len(starts), bool)
        for number in self.sent & {VOLUME, EXPRESSION}:
            opens, closes = (self.times[places] for places in self.switch(number, 1, True))
            if len(closes):
                opened = np.searchsorted(opens, starts, "right")
                is_closed = np.searchsorted(closes, starts, "right") > opened
                heard &= ~is_closed | (np.append(opens, np.inf)[opened] < ends)
        return heard


def _channel_notes(messages: np.ndarray, own: np.ndarray, last: np.float32) -> tuple[np.ndarray, ...]:
    """The columns of a Performance for the messages of one channel. What is held after the `last` key ends there."""
    part = messages.take(own)
    controls, never = _Controls(part), len(part)
    strikes, releases = _release_places(part)
    releases = controls.cut(ALL_NOTES_OFF, strikes, releases)
    stops = controls.sustain(strikes, controls.sostenuto(strikes, releases))
    stops = controls.cut(ALL_SOUND_OFF, strikes, stops)

    times = np.append(part["time"], last)
    starts, pitches = times[strikes], part["number"][strikes]
    ends = np.maximum(times[stops], times[np.minimum(releases, stops)])  # ALL_NOTES_OFF can come after `last`
    is_stuck = (releases == never) & (stops == never)
    ends[is_stuck] = np.maximum(last, starts[is_stuck] + UNRELEASED)
    ends = np.minimum(ends, _next_strikes(starts, pitches))
    changes = np.flatnonzero(part["kind"] == PROGRAM)
    change = changes[np.searchsorted(changes, strikes) - 1]
    heard = controls.audible(starts, ends)
    return tuple(column[heard] for column in (own[strikes], ends, part["number"][change], part["value"][change]))


def performance(messages: np.ndarray) -> Performance:
    """From resolved messages, of which at least one is a NOTE_ON."""
    last = messages["time"][messages["kind"] <= NOTE_ON].max()
    order = np.argsort(messages["channel"], kind="stable")
    channels = np.split(order, np.flatnonzero(np.diff(messages["channel"][order])) + 1)
    columns = zip(*(_channel_notes(messages, own, last) for own in channels), strict=True)
    return Performance(messages, *map(np.concatenate, columns))
