"""MIDI files as a General MIDI player takes them: by channel, whichever track a message is in.

`smf` reads the messages, `programs` decides each channel's instrument, and `keys` finds when each note sounds.
"""
