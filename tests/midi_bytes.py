"""MIDI files written byte by byte. Waits are in ticks, and channels count from 0."""

import struct

END = b"\0\xff\x2f\0"


def delta(ticks):
    groups = [ticks >> shift & 127 for shift in (21, 14, 7) if ticks >> shift]
    return bytes([group | 128 for group in groups] + [ticks & 127])


def note(pitch=60, ticks=480, wait=0, velocity=80, channel=0):
    return delta(wait) + bytes([0x90 + channel, pitch, velocity]) + delta(ticks) + bytes([0x80 + channel, pitch, 0])


def on(pitch=60, wait=0, channel=0):
    return delta(wait) + bytes([0x90 + channel, pitch, 80])


def off(pitch=60, wait=0, channel=0):
    return delta(wait) + bytes([0x80 + channel, pitch, 0])


def control(number, value, wait=0, channel=0):
    return delta(wait) + bytes([0xB0 + channel, number, value])


def pedal(value, wait=0):
    return control(64, value, wait)


def program(number, wait=0, channel=0):
    return delta(wait) + bytes([0xC0 + channel, number])


def sysex(text, wait=0):
    data = bytes.fromhex(text + "f7")
    return delta(wait) + b"\xf0" + delta(len(data)) + data


def port(number):
    return b"\0\xff\x21\1" + bytes([number])


def tempo(microseconds, wait=0):
    return delta(wait) + b"\xff\x51\3" + microseconds.to_bytes(3)


def chunk(kind, body):
    return kind + len(body).to_bytes(4) + body


def midi(*tracks, division=480, kind=1):
    """At the default tempo, 480 ticks are half a second."""
    header = chunk(b"MThd", struct.pack(">HHH", kind, len(tracks), division))
    return header + b"".join(chunk(b"MTrk", track + END) for track in tracks)


GM_ON, GM2_ON = sysex("7e 7f 09 01"), sysex("7e 7f 09 03")
GS_RESET, XG_ON = sysex("41 10 42 12 40 00 7f 00 41"), sysex("43 10 4c 00 00 7e 00")
GS_DRUMS_ON_10 = sysex("41 10 42 12 40 1a 15 02 0f")
