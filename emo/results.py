"""What the page and the command line both take from a result."""

from collections.abc import Sequence

from emo.studio import Result
from emo.tables import csv_text


def path_csv(tracked: Result) -> str:
    """A tracked song as the CSV that `generate` follows. A silent step has no row."""
    sounding = (step for step, silent in enumerate(tracked["silent"]) if not silent)
    return csv_text({column: tracked[column][step] for column in ("time", "valence", "arousal")} for step in sounding)


def left_out(pairs: Sequence[Result]) -> list[str]:
    """Why each file or encoder that took no part in a comparison did not."""
    files = [f"{pair[side]}: {why}" for pair in pairs for side in "ab" for why in pair["skipped_files"][side]]
    return list(dict.fromkeys([*files, *(why for pair in pairs for why in pair["skipped_encoders"].values())]))
