import io

import mido
import numpy as np
import pytest
from conftest import tune_notes

from emo import EmoError, notes
from emo.generation import exports, library, measures, tokens


def pace(played):
    return len(played) / np.ptp(played["start"])


def minor_share(take):
    thirds = np.bincount((take.notes["pitch"] - take.request.tonic) % 12, minlength=12)[[3, 4]]
    return thirds[0] / thirds.sum()


@pytest.mark.parametrize(("model", "faster"), [("piano", 2), ("midiemo", 2), ("emogen", 1.2)])
def test_opposite_corners_differ_in_pace_loudness_and_mode(studio, model, faster):
    """EmoGen plays its quadrants' typical clips, not their corners."""
    joyful, sad = ([studio.generate(v, v, seconds=12, seed=n, model=model) for n in range(10)] for v in (0.9, -0.9))
    assert np.mean([pace(t.notes) for t in joyful]) > faster * np.mean([pace(t.notes) for t in sad])
    assert np.mean([t.notes["velocity"].mean() for t in joyful]) > 5 + np.mean(
        [t.notes["velocity"].mean() for t in sad]
    )
    assert np.mean([minor_share(t) for t in joyful]) < 0.3 < 0.7 < np.mean([minor_share(t) for t in sad])
    assert not any(measures.failure(take.notes) for take in joyful + sad)


def test_long_slow_pieces_stay_in_the_register_of_real_piano_music(studio):
    """Nine in ten of EMOPIA's clips have a mean pitch from 53 to 72."""
    takes = [studio.generate(v, -0.9, 0, 180, seed) for v in (-0.8, 0.3) for seed in range(4)]
    assert all(50 < notes.excerpt(take.notes, 110, 50)["pitch"].mean() < 75 for take in takes)


def test_a_seed_gives_one_piece_whose_beginning_can_be_had_first(studio):
    first, again, other = (studio.generate(0.4, 0.2, seconds=8, seed=seed) for seed in (5, 5, 6))
    assert first.midi() == again.midi() != other.midi()
    beginning = studio.generate(0.4, 0.2, seconds=8, seed=5, until=2.5).notes
    assert beginning[["start", "pitch"]].tolist() == notes.excerpt(first.notes, 0, 2.5)[["start", "pitch"]].tolist()


def test_at_wgt_q_1_a_whole_quadrant_is_one_point(studio):
    def both(weight):
        return {studio.generate(*point, weight, 6, 3).midi() for point in ((0.1, -0.1), (0.9, -0.8))}

    assert (len(both(1)), len(both(0))) == (1, 2)


@pytest.mark.parametrize(("valence", "third"), [(0.8, 4), (-0.8, 3)])
def test_a_piece_ends_on_time_and_on_its_tonic_chord(studio, valence, third):
    take = studio.generate(valence, -0.3, seconds=10, seed=2)
    chord = take.notes[len(take.unfinished) :]
    assert set((chord["pitch"] - take.request.tonic) % 12) == {0, third, 7}
    assert notes.end(take.notes) == pytest.approx(10, abs=0.01)


def test_the_band_writes_named_tracks_that_another_reader_opens(studio):
    take = studio.generate(0.6, 0.7, seconds=10, seed=1, model="band")
    file = mido.MidiFile(file=io.BytesIO(take.midi()))
    names = {track.name for track in file.tracks[1:]}
    assert len(names) >= 3
    assert names <= set(tokens.PARTS)
    assert sum(message.type == "note_on" and message.velocity > 0 for message in file) == len(take.notes)
    assert file.length == pytest.approx(10, abs=0.1)


def test_an_opening_is_kept_and_continued_in_its_key_and_the_new_emotion(studio, tmp_path):
    opening = tune_notes("dark", 12)
    (tmp_path / "a.mid").write_bytes(exports.midi(opening, 0))
    take = studio.generate(0.8, 0.9, seconds=15, seed=1, opening=tmp_path / "a.mid")
    assert take.notes["pitch"][: len(opening)].tolist() == opening["pitch"].tolist()
    assert take.request.tonic == tokens.key(opening)[0]
    assert pace(notes.excerpt(take.notes, 15, 8)) > 2 * pace(opening)
    longer = studio.generate(0, 0, seconds=5, opening=take)
    assert longer.notes["pitch"][: len(take.unfinished)].tolist() == take.unfinished["pitch"].tolist()


def test_a_path_from_a_spreadsheet_is_followed_to_its_last_time(studio, tmp_path):
    (tmp_path / "p.csv").write_text("Time;Valence;Arousal\r\n0;0;-0,9\r\n9;0;-0,9\r\n11;0;0,9\r\n26;0;0,9\r\n\r\n")
    take = studio.generate(path=tmp_path / "p.csv", seed=1)
    assert take.midi() == studio.generate(path=[[0, 0, -0.9], [9, 0, -0.9], [11, 0, 0.9], [26, 0, 0.9]], seed=1).midi()
    assert notes.end(take.notes) == pytest.approx(26, abs=0.01)
    assert pace(notes.excerpt(take.notes, 13, 8)) > 1.5 * pace(notes.excerpt(take.notes, 0, 9))


def test_live_music_resumes_within_the_span_asked(studio):
    state = {"path": [[0, -0.8, -0.8]], "wgt_q": 0.5, "seed": 1, "turn": 0}
    played = studio.improvise("piano", 4, played=[], resume=[0, 10], **state).notes
    more = studio.improvise("piano", 2, played=played.tolist(), resume=[4, 4.2], **state).notes
    assert 3.99 <= more["start"][0] <= 4.21
    assert more["start"][-1] < 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"valence": float("nan")}, "valence must be"),
        ({"arousal": "high"}, "arousal must be"),
        ({"arousal": None}, "arousal must be"),
        ({"wgt_q": 1.5}, "wgt_q must be"),
        ({"seconds": 1e9}, "seconds must be"),
        ({"seed": 1.5}, "whole number"),
        ({"model": "../piano"}, "name has only"),
        ({"model": "organ"}, "choose from piano"),
        ({"path": [[0, 0, 0]]}, "not both"),
        ({"valence": None, "arousal": None, "path": [[5, 0, 0], [1, 0, 0]]}, "never go back"),
        ({"valence": None, "arousal": None, "path": [[0, 2, 0]]}, "rows of numbers"),
        ({"opening": notes.make([0], 1, 60, 64)}, "at least two notes"),
        ({"opening": 7}, "opening is"),
    ],
)
def test_bad_settings_are_named(studio, settings, message):
    with pytest.raises(EmoError, match=message):
        studio.generate(**{"valence": 0, "arousal": 0} | settings)


def test_all_four_models_are_shipped():
    assert library.names() == ["piano", "band", "midiemo", "emogen"]
