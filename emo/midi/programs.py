"""Which instrument each channel plays, by the rules of General MIDI 1 and 2, Roland's GS and Yamaha's XG."""

import re
from dataclasses import dataclass

import numpy as np

from emo.midi.smf import CONTROL, MESSAGE, NOTE_ON, PROGRAM, SYSEX

DRUM_CHANNEL, DRUM_BANK = 9, 128
BANK, DATA_ENTRY, VOLUME, PAN, EXPRESSION, BANK_LSB, SUSTAIN, SOSTENUTO = 0, 6, 7, 10, 11, 32, 64, 66
REVERB, CHORUS, RPN_LSB, RPN, ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 91, 93, 100, 101, 120, 121, 123
ROOM = 50  # the reverberation of a channel that sets none: a small room

_RESETS = {  # a file that sends several is written for the first of them here
    "XG": rb"\x43.\x4c\x00\x00\x7e",
    "GS": rb"\x41.\x42\x12[\x00\x40]\x00\x7f",
    "GM2": rb"\x7e.\x09\x03",
    "GM": rb"\x7e.\x09\x01",
}
_RESET = re.compile(b"|".join(_RESETS.values()), re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_GS_CHANNELS = (DRUM_CHANNEL, *range(9), *range(10, 16))  # of its parts
_XG_PART_MODE = re.compile(rb"\x43.\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)
_DRUM_BANKS = {"XG": (126, 127), "GM2": (120,)}
_XG_KITS = (0, 8, 16, 24, 25, 32, 40, 48)
_GM2_MELODY_BANK = 121
_AFTER_RESET = (
    (ALL_SOUND_OFF, 0),
    *((RPN, 0), (RPN_LSB, 0), (DATA_ENTRY, 2)),  # the range of pitch bend
    *((RESET_CONTROLLERS, 0), (VOLUME, 100), (PAN, 64), (REVERB, ROOM), (CHORUS, 0)),
)


@dataclass
class _Part:
    rhythm: bool
    bank: int = 0
    program: int = 0

    def preset(self, standard: str) -> tuple[int, int]:
        """The program, and its bank in a SoundFont, whose variations are numbered as in GS."""
        rhythm = self.rhythm and (standard, self.bank) != ("GM2", _GM2_MELODY_BANK)
        if rhythm or self.bank in _DRUM_BANKS.get(standard, ()):
            return self.program, DRUM_BANK
        return self.program, self.bank if standard == "GS" else 0


def is_reset(sysex: bytes) -> bool:
    return bool(_RESET.match(sysex))


def is_control(messages: np.ndarray, *numbers: int) -> np.ndarray:
    return (messages["kind"] == CONTROL) & np.logical_or.reduce([messages["number"] == number for number in numbers])


def is_setup(messages: np.ndarray) -> np.ndarray:
    return (messages["kind"] == SYSEX) | (messages["kind"] == PROGRAM) | is_control(messages, BANK)


def _asks_for_xg_kits(setup: np.ndarray) -> bool:
    """Whether bank 127 is chosen, and only with XG's drum kits. GS has the MT-32's instruments in that bank."""
    banked = setup["channel"][is_control(setup, BANK) & (setup["value"] == 127)]
    chosen = setup["number"][(setup["kind"] == PROGRAM) & np.isin(setup["channel"], banked)]
    return len(chosen) > 0 and bool(np.isin(chosen, _XG_KITS).all())


def _standard(setup: np.ndarray, sysex: list[bytes]) -> str:
    """The one that the file is written for. Without a sign of any, it is GS, as in FluidSynth."""
    resets = set(filter(is_reset, sysex))
    sent = [name for name, pattern in _RESETS.items() if any(re.match(pattern, data, re.DOTALL) for data in resets)]
    if sent in ([], ["GM"]) and _asks_for_xg_kits(setup):
        return "XG"
    return sent[0] if sent else "GS"


def _rhythm_switch(sysex: bytes) -> tuple[int, bool] | None:
    """The channel that the message turns to drums or from them, and which."""
    if found := _GS_RHYTHM_PART.match(sysex):
        return _GS_CHANNELS[ord(found[1]) & 15], ord(found[2]) > 0
    if found := _XG_PART_MODE.match(sysex):
        return ord(found[1]), ord(found[2]) > 0
    return None


def _translated(setup: np.ndarray, sysex: list[bytes], channels: list[int], onset: float) -> list[tuple[int, tuple]]:
    """What each bank select, program change and SYSEX means for these channels, by its index.

    Resets up to the `onset` of the first note only name the standard. Many files set their instruments up before them.
    """
    standard, pending = _standard(setup, sysex), iter(sysex)
    parts = {channel: _Part(channel % 16 == DRUM_CHANNEL) for channel in channels}
    rows: list[tuple[int, tuple]] = []
    for index, (time, channel, kind, number, value) in enumerate(setup.tolist()):
        changed = []
        if kind == CONTROL:
            parts[channel].bank = value  # it is heard from the next program change on
        elif kind == PROGRAM:
            parts[channel].program = number
            changed = [channel]
        elif is_reset(data := next(pending)) and time > onset:
            changed = [other for other in channels if other // 16 == channel // 16]
            for other in changed:
                parts[other] = _Part(other % 16 == DRUM_CHANNEL)
                rows += [(index, (time, other, CONTROL, *control)) for control in _AFTER_RESET]
        elif (switch := _rhythm_switch(data)) and (other := channel + switch[0]) in parts:
            parts[other].rhythm = switch[1]
            changed = [other]
        rows += [(index, (time, other, PROGRAM, *parts[other].preset(standard))) for other in changed]
    return rows


def resolved(messages: np.ndarray, sysex: list[bytes]) -> np.ndarray:
    """Plain messages for the channels that have notes, with no SYSEX, bank select or change of mode left.

    Each channel starts with a PROGRAM, and the `value` of a PROGRAM is its bank in a SoundFont.
    """
    struck = messages["kind"] == NOTE_ON
    channels = np.flatnonzero(np.bincount(messages["channel"][struck])).tolist()
    onset = float(messages["time"][struck.argmax()])
    used = np.isin(messages["channel"], channels)
    sets_up = is_setup(messages)
    setup = np.flatnonzero(sets_up & (used | (messages["kind"] == SYSEX)))
    kept = np.flatnonzero(used & ~sets_up & ~is_control(messages, BANK_LSB))

    rows = [(0, channel, PROGRAM, 0, DRUM_BANK * (channel % 16 == DRUM_CHANNEL)) for channel in channels]
    places = [0] * len(rows)
    for index, row in _translated(messages.take(setup), sysex, channels, onset):
        places.append(setup[index])
        rows.append(row)
    plain = np.insert(messages.take(kept), np.searchsorted(kept, places), np.array(rows, MESSAGE))
    plain["number"][(plain["kind"] == CONTROL) & (plain["number"] > ALL_NOTES_OFF)] = ALL_NOTES_OFF
    return plain
