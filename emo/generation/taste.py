"""The sampler's settings. Those with five values have one for each field of a note."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Taste:
    guidance: tuple[float, ...]  # 1 is none
    urgency: tuple[float, ...]  # what guidance gains for each unit that the point has just moved
    foil: tuple[float, float]  # guidance pushes away from the point times this
    temperature: tuple[float, ...]
    warming: tuple[tuple[float, ...], ...]  # each temperature's rise with valence, and with arousal
    often: int
    memory: int
    roaming: float  # seconds for which the register is left free; over minutes, slow piano drifts to the top
    staleness: float  # the log-odds that a pitch loses for each second that it goes on with no rest; see `ruts`
    boredom: float = 0.3  # what it loses for each use past `often` in the last `memory` notes
    leaning: float = 4.0  # the log-odds that the other mode's third and sixth lose, at full valence
    least: float = 0.02  # a class less likely than this share of the likeliest is never drawn


TASTES = {
    "piano": Taste(
        guidance=(1.05, 1, 2.6, 1, 1.1),
        urgency=(0.6, 0, 2.5, 0.5, 0.6),
        foil=(-1, 0.6),
        temperature=(0.76, 1, 0.55, 1.02, 0.9),
        warming=((0.07, 0, 0.04, 0, 0), (0.1, 0, 0.23, 0, 0)),
        often=7,
        memory=40,
        roaming=30,
        staleness=0.35,
    ),
    "band": Taste(
        guidance=(2.5, 2, 2, 2, 2),
        urgency=(0, 0, 0, 0, 0),
        foil=(0, 0),
        temperature=(0.85, 1, 0.9, 1, 0.9),
        warming=((0, 0, 0, 0, 0),) * 2,
        often=9,
        memory=160,
        roaming=float("inf"),
        staleness=0.5,
    ),
}
