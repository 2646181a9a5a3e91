"""Run in .venv-reference: the references' embeddings of sound files.

    fadtk_rows.py FOLDER ENCODER...

For each encoder, embeds FOLDER/ENCODER/*.wav into FOLDER/ENCODER/embeddings/VARIANT/*.npy. Random weights are written
beside the sounds, so FOLDER then serves as EMO_WEIGHTS.
"""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import random_weights
import soundfile
import torch
from fadtk import fad, model_loader
from transformers import WhisperFeatureExtractor, WhisperModel
from transformers.modeling_utils import no_init_weights

np.float = float  # cdpam uses the removed alias
os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # for the checkpoint inside the cdpam wheel

LOADERS = {
    "w2v2-base": lambda _: random_weights.loaded(model_loader.W2V2Model("base", 12)),
    "cdpam-acoustic": lambda _: random_weights.loaded(model_loader.CdpamModel("acoustic")),
    "vggish": random_weights.vggish,
    "clap-2023": random_weights.ms_clap,
    "clap-laion-audio": partial(random_weights.laion_clap, kind="audio"),
    "clap-laion-music": partial(random_weights.laion_clap, kind="music"),
    "MERT-v1-95M": random_weights.mert,
    "encodec-emb": partial(random_weights.encodec, kind="24k"),
    "encodec-emb-48k": partial(random_weights.encodec, kind="48k"),
    "dac-44kHz": random_weights.dac,
}
LAYERS = [{"layer": layer, "name": f"{{}}-{layer}"} for layer in (1, 6, 11)]
OTHERS = {"w2v2-base": LAYERS, "MERT-v1-95M": LAYERS, "cdpam-acoustic": [{"mode": "content", "name": "cdpam-content"}]}


def embed(folder):
    with no_init_weights():
        loader = LOADERS[folder.name](folder)
    scorer = fad.FrechetAudioDistance(loader, load_model=False)
    for variant in [{"name": folder.name}, *OTHERS.get(folder.name, [])]:
        vars(loader).update(variant, name=variant["name"].format(folder.name))
        for file in folder.glob("*.wav"):
            scorer.cache_embedding_file(file)


@torch.no_grad()
def whisper(folder):
    """Each layer's frames from transformers, which is given as many positions as the clip has and no padding."""
    encoder = WhisperModel.from_pretrained("openai/whisper-small").encoder
    (file,) = folder.glob("*.wav")
    samples, rate = soundfile.read(file)
    mel = WhisperFeatureExtractor()(samples, sampling_rate=rate, padding="longest", return_tensors="pt").input_features
    encoder.config.max_source_positions = frames = mel.shape[2] // 2
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:frames])
    encoder.layer_norm = torch.nn.Identity()  # which only the last layer would get
    np.save(folder / "states.npy", torch.cat(encoder(mel, output_hidden_states=True).hidden_states).numpy())


if __name__ == "__main__":
    sys.excepthook = sys.__excepthook__  # fadtk's prints every local variable
    random_weights.leave_out_the_rest()
    for name in sys.argv[2:]:
        (whisper if name == "whisper-small-enc" else embed)(Path(sys.argv[1], name))
