"""FAD does not hear the length of a clip, under any default encoder."""

import numpy as np
import pytest

from emo.audio import Clip
from emo.datasets import emopia
from emo.studies import clip_length


def test_a_cut_keeps_all_of_the_sound():
    samples = np.sin(np.arange(16_000 * 33) / 9, dtype=np.float32)
    for seconds, lengths in ((7.5, [7.5, 7.5, 7.5, 7.5, 3]), (16, [16, 17])):
        pieces = [clip.sound[0] for clip in clip_length.cut([Clip.from_samples(samples, 16_000)], seconds)]
        assert [len(piece) / 16_000 for piece in pieces] == lengths
        np.testing.assert_array_equal(np.concatenate(pieces), samples)


def test_the_same_music_in_clips_of_any_length_gives_each_fad_within_15_percent(registry, tune):
    minute = [tune("bright", 60)]
    groups = {str(seconds): clip_length.cut(minute, seconds) for seconds in clip_length.LENGTHS}
    spreads = clip_length.spreads(clip_length.against(registry, "emopia-Q1", groups))
    assert list(spreads) == [*registry.default, "average"]
    assert max(spreads.values()) < 0.15, spreads


def test_ten_real_clips_score_about_the_same_with_one_second_more(registry):
    if not emopia.SOURCE.present:
        pytest.skip("needs EMOPIA: emo data emopia")
    found = clip_length.one_second_more(registry)
    assert max(clip_length.spreads(found).values()) < 0.15, found
    assert min(own["p"] for own in found.values()) > 0.05, found
