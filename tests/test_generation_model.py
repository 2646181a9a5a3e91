import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from conftest import tune_notes

from emo import EmoError, notes, stored
from emo.affect import CENTRES, in_effect, quadrant
from emo.generation import library, measures, recipes, tokens, training
from emo.generation.batches import Piece, Windows
from emo.generation.controls import Config
from emo.generation.generator import Generator, Memory
from emo.generation.model import Inputs, Model
from emo.generation.ruts import Ruts
from emo.generation.sampling import Request, sample
from emo.generation.taste import TASTES
from emo.paths import checkpoint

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


def test_a_rolled_chord_is_struck_together_but_a_glissando_keeps_its_time():
    rolled, glissando = (tokens.tidy(notes.make(np.arange(n) * 0.02, 1, 30 + np.arange(n), 64), False) for n in (5, 60))
    assert not rolled["start"].any()
    np.testing.assert_allclose(glissando["start"], np.arange(60) * 0.02, atol=tokens.ROLLED)
    assert tokens.tidy(glissando, False).tolist() == glissando.tolist()


@pytest.mark.parametrize(
    ("scale", "key"), [([2, 4, 6, 7, 9, 11, 13], (2, False)), ([9, 11, 12, 14, 16, 17, 20], (-3, True))]
)
def test_the_key_of_a_scale_and_its_triad(scale, key):
    pitches = 60 + np.array(scale + scale[:5:2] * 2)
    assert tokens.key(notes.make(np.arange(len(pitches)), 1, pitches, 64)) == key


def trained(name):
    return Model.load(checkpoint(library.model_file(name))).requires_grad_(False)


def drawn(generator, inputs, memory, dice):
    """The plain model's choice: no guidance, costs or sharpening. `dice` is (fields, pieces)."""
    ones, pieces = np.ones((*dice.shape, 1)), dice.shape[1]
    plain = {"guidance": ones, "temperature": ones, "dice": dice[..., None], "least": np.zeros(1)}
    plain |= {"gap_costs": np.zeros((pieces, len(tokens.GAPS))), "key_costs": np.zeros((pieces, 5, 128))}
    given = {name: tensor.repeat(2 * pieces, 1, 1).numpy() for name, tensor in inputs._asdict().items()}
    return generator.step(given | {name: array.astype("f4") for name, array in plain.items()}, memory)


@pytest.mark.parametrize("name", ["piano", "band", "midiemo"])
def test_the_graph_note_by_note_draws_what_torch_predicts_from_a_whole_pass(name):
    model, generator, rng = trained(name), library.load(name), np.random.default_rng(0)
    inputs, _ = windows(Config(context=70)).batch(rng, 1, CPU)
    states, memory, errors = model(inputs)[0], Memory(model.config, 8), []
    for span in [slice(0, 25), *(slice(n, n + 1) for n in range(25, 70))]:
        dice, state = rng.random((5, 4)), states[span.stop - 1].expand(4, -1)
        note = torch.tensor(drawn(generator, Inputs(*(tensor[:, span] for tensor in inputs)), memory, dice))
        for field, (choice, thrown) in enumerate(zip(note.T, torch.tensor(dice), strict=True)):
            if field != tokens.PART or model.config.band:
                odds = model.logits(state, field).softmax(1)
                high = odds.cumsum(1)[range(4), choice]
                errors += (thrown - thrown.clamp(high - odds[range(4), choice], high)).abs().tolist()
            state = model.after(state, field, choice)
    assert max(errors) < 0.1  # float weights give 0; this is the rounding to 8 bits
    assert np.mean(errors) < 0.002


def test_playing_loads_no_torch_and_leaves_nothing_outside_the_cache(tmp_path):
    """ONNX Runtime's telemetry would leave an identifier in the home folder."""
    script = "import sys, emo; emo.Studio().generate(0, 0, seconds=5); print('torch' in sys.modules)"
    own = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_", "CI"))}
    own |= {"HOME": str(tmp_path), "EMO_CACHE": str(tmp_path / "emo")}
    assert subprocess.check_output([sys.executable, "-c", script], env=own, text=True) == "False\n"
    assert [path.name for path in tmp_path.iterdir()] == ["emo"]


def test_equation_2_is_the_embedding_of_the_point_in_effect():
    embed, point, weight = trained("piano").conditioning.embd_va, np.array([-0.1, 0.9]), 0.3
    embd_q, embd_va, ours = embed(torch.tensor(np.array([CENTRES[1], point, in_effect(point, weight)])).float())
    torch.testing.assert_close(ours, weight * embd_q + (1 - weight) * embd_va)


def test_a_generator_of_format_1_opens_whole_and_plays_and_format_2_only_rounds_it(tmp_path, monkeypatch):
    model, old, new = Model(Config(width=64, layers=1)), tmp_path / "old", tmp_path / "new"
    weights = {name: tensor.half() for name, tensor in model.state_dict().items()}
    with monkeypatch.context() as patch:
        patch.setitem(stored.VERSIONS, "generator", 1)
        config = {"conditioning": "paper", "band": False, "width": 64, "layers": 1, "context": 256}
        stored.save(old, "generator", {name: tensor.numpy() for name, tensor in weights.items()}, {"config": config})
    torch.testing.assert_close(Model.load(old).state_dict(), weights, atol=0, rtol=0, check_dtype=False)
    assert len(sample(Generator(old), [Request(np.zeros((1, 3)), 0, 0, 20)], [20])[0]) > 10
    model.save(new, {})
    torch.testing.assert_close(Model.load(new).state_dict(), model.state_dict(), atol=1e-3, rtol=1e-3)


def test_stopped_training_goes_on_to_the_same_weights(tmp_path, monkeypatch):
    config, schedule = Config(width=64, layers=1, context=32), training.Schedule(30, 1e-2, batch=2)
    monkeypatch.setattr(training, "SAVE_SECONDS", 0)
    data, steps = windows(config), []

    def fitted(state, stop=None):
        def progress(share, text):
            steps.append(share)
            if share == stop:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        model = Model(config)
        training.fit(model, data, schedule, tmp_path / state, progress)
        return model

    straight = fitted("straight")
    with pytest.raises(KeyboardInterrupt):
        fitted("stopped", 0.5)
    resumed = fitted("stopped")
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
    assert not torch.equal(trained("mine").notes, trained("piano").notes)
    assert len(studio.generate(0.5, 0.5, seconds=5, model="mine").notes) > 10
    with pytest.raises(EmoError, match="exists already"):
        recipes.train("mine", CPU, labels, steps=2)
    labels.write_text("file,valence,arousal\nétude.mid,5,0\n")
    with pytest.raises(EmoError, match="line 2: valence"):
        recipes.train("other", CPU, labels)


def test_a_key_that_never_rests_costs_more_and_more_until_it_has_rested():
    taste = TASTES["piano"]
    ruts, row, note = Ruts(1, taste), np.array([0]), np.array([[0, tokens.PIANO, 60, 0, 0]])

    def cost(now):
        costs = ruts.costs(row, note[None], np.array([now]))
        assert costs.sum() == costs[0, tokens.PIANO, 60]
        return costs.sum() / taste.staleness

    costs = []
    for second in range(8):
        ruts.strike(row, note, np.array([second]))
        costs.append(cost(second))
    assert costs == pytest.approx([0, 0, 0, 0, 0, 1, 2, 3])
    assert cost(9.5) == 0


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
