import numpy as np
import pytest
import torch
from conftest import tune_notes

from emo import EmoError, notes
from emo.affect import CENTRES, in_effect, quadrant
from emo.generation import library, measures, recipes, tokens, training
from emo.generation.batches import Piece, Windows
from emo.generation.model import Config, Inputs, Model

CPU = torch.device("cpu")


def windows(config):
    pieces = [
        Piece(tokens.tidy(tune_notes(kind, 60), False), np.tile(point, (61, 1)), "emopia", False)
        for kind, point in (("bright", (0.5, 0.5)), ("dark", (-0.5, -0.5)))
    ]
    return Windows(pieces, {"emopia": 1}, config)


@pytest.mark.parametrize(("point", "name"), [((1, 1), "Q1"), ((-1, 1), "Q2"), ((-1, -1), "Q3"), ((0, -1), "Q4")])
def test_quadrants_go_anticlockwise(point, name):
    assert quadrant(point) == name


def test_notes_survive_the_tokens():
    given = tokens.tidy(tune_notes("bright", 10), False)
    back = tokens.decode(tokens.encode(given, 3), 3)
    assert back["pitch"].tolist() == given["pitch"].tolist()
    np.testing.assert_allclose(back["start"], given["start"], atol=0.006)
    np.testing.assert_allclose(back["length"], given["length"], rtol=0.08)
    np.testing.assert_allclose(back["velocity"], given["velocity"], atol=2)


@pytest.mark.parametrize(
    ("scale", "key"), [([2, 4, 6, 7, 9, 11, 13], (2, False)), ([9, 11, 12, 14, 16, 17, 20], (-3, True))]
)
def test_the_key_of_a_scale_and_its_triad(scale, key):
    pitches = 60 + np.array(scale + scale[:5:2] * 2)
    assert tokens.key(notes.make(np.arange(len(pitches)), 1, pitches, 64)) == key


def test_the_cache_gives_the_states_of_a_whole_pass_so_nothing_leaks_from_the_future():
    model = library.load("piano")
    inputs, _ = windows(Config(context=40)).batch(np.random.default_rng(0), 2, CPU)
    cache = model.new_cache(2)
    spans = [slice(0, 25), *(slice(n, n + 1) for n in range(25, 40))]
    stepwise = [model(Inputs(*(tensor[:, span] for tensor in inputs)), cache) for span in spans]
    torch.testing.assert_close(torch.cat(stepwise, 1), model(inputs), atol=2e-4, rtol=0)


def test_equation_2_is_the_embedding_of_the_point_in_effect():
    embed, point, weight = library.load("piano").conditioning.embd_va, np.array([-0.1, 0.9]), 0.3
    embd_q, embd_va, ours = embed(torch.tensor(np.array([CENTRES[1], point, in_effect(point, weight)])).float())
    torch.testing.assert_close(ours, weight * embd_q + (1 - weight) * embd_va)


def test_stopped_training_goes_on_to_the_same_weights(tmp_path, monkeypatch):
    config, schedule = Config(width=64, layers=1, context=32), training.Schedule(30, 1e-2, batch=2)
    monkeypatch.setattr(training, "SAVE_SECONDS", 0)
    data, steps = windows(config), []

    def trained(state, stop=None):
        def progress(share, text):
            steps.append(share)
            if share == stop:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        model = Model(config)
        training.fit(model, data, schedule, tmp_path / state, progress)
        return model

    straight = trained("straight")
    with pytest.raises(KeyboardInterrupt):
        trained("stopped", 0.5)
    resumed = trained("stopped")
    assert len(steps) == 2 * schedule.steps
    torch.testing.assert_close(resumed.state_dict(), straight.state_dict())
    assert training.held_out_loss(straight, data, 1) < 0.7 * training.held_out_loss(Model(config), data, 1)


def test_a_model_is_tuned_on_a_users_own_midi(tmp_path, studio, monkeypatch):
    monkeypatch.setenv("EMO_HOME", str(tmp_path / "home"))
    (tmp_path / "étude.mid").write_bytes(studio.generate(0.5, 0.5, seconds=10, seed=1).midi())
    labels = tmp_path / "labels.csv"
    labels.write_text("File;Valence;Arousal\r\nétude.mid;0,5;0,5\r\n", "utf-8-sig")
    recipes.train("mine", CPU, labels, steps=2)
    assert library.names()[-1] == "mine"
    assert not torch.equal(library.load("mine").notes, library.load("piano").notes)
    assert len(studio.generate(0.5, 0.5, seconds=5, model="mine").notes) > 10
    with pytest.raises(EmoError, match="exists already"):
        recipes.train("mine", CPU, labels, steps=2)
    labels.write_text("file,valence,arousal\nétude.mid,5,0\n")
    with pytest.raises(EmoError, match="line 2: valence"):
        recipes.train("other", CPU, labels)


def test_the_measures_on_music_made_to_order():
    metronome = notes.make(np.arange(80) * 0.5, 0.25, np.tile([60, 64, 67, 72], 20), 80)
    assert measures.pulse(metronome)[0] == pytest.approx(0.5, abs=0.011)
    surface = measures.surface(metronome)
    assert (surface["pitch range"], surface["polyphony"], surface["scale consistency"]) == (12, 1, 1)
    assert measures.failure(metronome) == "loop"
    assert measures.failure(notes.make([0, 5], 6, [60, 62], 80)) == "stall"
    assert measures.failure(notes.make([0, 3], 0.2, [60, 62], 80)) == "silence"
    source, other = tune_notes("bright", 20), tune_notes("bright", 20, seed=1)
    transposed = source[50:82].copy()
    transposed["pitch"] += 3
    assert measures.failure(source) is None
    assert measures.copies([transposed, transposed[1:], other], [source]) == 1
