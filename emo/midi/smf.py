"""A Standard MIDI File as one array of messages, in the order in which they are played.

mido refuses files that players accept and is slow, and symusic does not tell channels, so neither reads it here.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

# Time is in seconds, and a channel is 16 * port + 0 to 15. `number` and `value` are the two data bytes.
MESSAGE = np.dtype([("time", "f4"), ("channel", "i2"), ("kind", "i2"), ("number", "i2"), ("value", "i2")])
NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL, PROGRAM, CHANNEL_PRESSURE, PITCH_BEND, SYSEX = range(0x80, 0x100, 0x10)
PORTS = 16

_ESCAPE, _META = 0xF7, 0xFF
_PORT, _END_OF_TRACK, _TEMPO = 0x21, 0x2F, 0x51
_DEFAULT_TEMPO = 500_000  # microseconds a beat
_SYSTEM_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}  # time code, song position and song select, which recorders leave in
_DATA_BYTES = [1 if status & 0xF0 in (PROGRAM, CHANNEL_PRESSURE) else 2 for status in range(SYSEX)]


class Malformed(Exception):
    """The bytes are no MIDI file, or one that is cut off."""


@dataclass
class _Events:
    """What the tracks hold, one track after the other. Places are offsets in the file."""

    ticks: list[int] = field(default_factory=list)
    statuses: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    ports: list[tuple[int, int]] = field(default_factory=list)  # from which event on, and the port
    tempos: dict[int, int] = field(default_factory=dict)  # by tick, so that the last of a tick counts
    sysex: dict[int, bytes] = field(default_factory=dict)  # by place


def unwrapped(content: bytes) -> bytes:
    """Without the RIFF header that Windows programs put before some MIDI files."""
    return content[20:] if content[8:16] == b"RMIDdata" else content


def _quantity(content: bytes, at: int) -> tuple[int, int]:
    """A variable-length quantity, and the place after it."""
    value = 0
    for place in range(at, at + 4):
        value = value << 7 | content[place] & 127
        if content[place] < 128:
            return value, place + 1
    raise Malformed


def _tracks(content: bytes, count: int) -> Iterator[tuple[int, int]]:
    """Where the events of each track start and stop. Chunks of other kinds are skipped."""
    stop = 0
    while count and stop < len(content):
        kind, size = struct.unpack_from(">4sI", content, stop)
        start, stop = stop + 8, stop + 8 + size
        if stop > len(content):
            raise Malformed
        if kind == b"MTrk":
            count -= 1
            yield start, stop


def _read_track(content: bytes, at: int, stop: int, tick: int, events: _Events) -> int:
    """Add a track that starts at `tick`, and give the tick of its end. Running status outlasts any other event."""
    ticks, statuses, places = events.ticks, events.statuses, events.places
    events.ports.append((len(ticks), 0))
    running = 0
    while at < stop:
        wait = content[at]
        if wait < 128:
            at += 1
        else:
            wait, at = _quantity(content, at)
        tick += wait
        status = content[at]
        if status < 128:
            status = running
        else:
            at += 1
        if status < SYSEX:
            running = status
            ticks.append(tick)
            statuses.append(status)
            places.append(at)
            at += _DATA_BYTES[status]
        elif status == _META:
            kind = content[at]
            if kind == _END_OF_TRACK:
                break
            size, at = _quantity(content, at + 1)
            if kind == _TEMPO and (tempo := int.from_bytes(content[at : at + min(size, 3)])):
                events.tempos[tick] = tempo
            elif kind == _PORT and size:
                events.ports.append((len(ticks), content[at]))
            at += size
        elif status in (SYSEX, _ESCAPE):
            size, at = _quantity(content, at)
            if status == SYSEX:
                ticks.append(tick)
                statuses.append(status)
                places.append(at)
                events.sysex[at] = content[at : at + size]
            at += size
        else:
            at += _SYSTEM_BYTES.get(status, 0)
    if at > stop:
        raise Malformed
    return tick


def _seconds(ticks: np.ndarray, tempos: dict[int, int], division: int) -> np.ndarray:
    if division < 0:  # SMPTE: minus the frames a second, then the ticks a frame
        frames = -(division >> 8)
        return ticks / ((30 / 1.001 if frames == 29 else frames) * (division & 255))
    changes, microseconds = np.array(sorted(({0: _DEFAULT_TEMPO} | tempos).items())).T
    per_tick = microseconds / 1e6 / division
    reached = np.cumsum(np.r_[0, np.diff(changes) * per_tick[:-1]], dtype=np.float32)
    last = np.searchsorted(changes, ticks, "right") - 1
    return reached[last] + ((ticks - changes[last]) * per_tick[last]).astype(np.float32)


def _read_events(content: bytes) -> tuple[_Events, int]:
    """The events of all tracks, and the header's division."""
    magic, _, form, count, division = struct.unpack_from(">4sIHHh", content)
    if magic != b"MThd" or not (division & 255 if division < 0 else division):
        raise Malformed
    events, tick = _Events(), 0
    for start, stop in _tracks(content, count):
        if form == 2:  # each track is a piece of its own, played after the one before
            events.tempos[tick] = _DEFAULT_TEMPO
            tick = _read_track(content, start, stop, tick, events)
        else:
            _read_track(content, start, stop, 0, events)
    if 0 in events.statuses:  # data before any status
        raise Malformed
    return events, division


def _needs_ports(messages: np.ndarray) -> bool:
    """Whether two ports have notes on one channel. Other files may well set up on one port and play on another."""
    playing = np.flatnonzero(np.bincount(messages["channel"][messages["kind"] == NOTE_ON]))
    return len(set(playing % 16)) < len(playing)


def read(content: bytes) -> tuple[np.ndarray, list[bytes]]:
    """The messages, and the data of each SYSEX among them. A NOTE_ON without velocity becomes a NOTE_OFF."""
    content = unwrapped(content)
    try:
        events, division = _read_events(content)
    except (IndexError, struct.error) as error:
        raise Malformed from error
    count = len(events.ticks)
    if not count:
        return np.zeros(0, MESSAGE), []
    ticks = np.fromiter(events.ticks, np.int64, count)
    order = np.argsort(ticks, kind="stable")
    statuses = np.frombuffer(bytes(events.statuses), np.uint8)[order]
    places = np.fromiter(events.places, np.int64, count)[order]
    firsts, names = np.array(events.ports).T
    ports = np.repeat(np.unique(names, return_inverse=True)[1] % PORTS, np.diff(firsts, append=count))
    data = np.frombuffer(content + bytes(2), np.uint8).clip(max=127)

    messages = np.empty(count, MESSAGE)
    messages["time"] = _seconds(ticks[order], events.tempos, division)
    messages["channel"] = 16 * ports[order] + (statuses & 15)
    messages["kind"] = statuses & 0xF0
    messages["number"] = data[places]
    messages["value"] = np.where(np.isin(messages["kind"], (PROGRAM, CHANNEL_PRESSURE, SYSEX)), 0, data[places + 1])
    messages["kind"][(messages["kind"] == NOTE_ON) & (messages["value"] == 0)] = NOTE_OFF
    if not _needs_ports(messages):
        messages["channel"] %= 16
    return messages, [events.sysex[place] for place in places[statuses == SYSEX].tolist()]
