"""One function for each subcommand of `emo`."""

from emo.commands.jobs import app, fad, generate, recognize, track
from emo.commands.upkeep import data, encoders, fit, prepare, study, train

__all__ = ["app", "data", "encoders", "fad", "fit", "generate", "prepare", "recognize", "study", "track", "train"]
