"""fadtk's loaders, each reading seeded random weights from a file in its publisher's format.

Each function writes its file into `folder` and returns the loaded loader. The packages' own code builds the networks
and reads the files. Only their downloads, their text models and the imports that serve training are replaced.
"""

import sys
from unittest.mock import MagicMock, patch

import numpy as np
import torch
import transformers
from fadtk import model_loader
from transformers import HubertConfig, HubertModel, RobertaConfig, RobertaModel, Wav2Vec2FeatureExtractor

NOT_NEEDED = """
    argbind braceexpand ffmpy h5py importlib_resources IPython IPython.display markdown2 matplotlib matplotlib.pyplot
    pandas PIL randomname torch.utils.tensorboard torchvision torchvision.datasets torchvision.ops.misc
    torchvision.transforms webdataset wget
"""


def lively(network, gain=1.0):
    """The network's state, drawn so that every tensor matters: at the start of training, many are all 0 or all 1."""
    torch.manual_seed(0)
    frozen = {name for name, value in network.named_parameters() if not value.requires_grad}  # filter banks
    drawn = ({name for name, _ in network.named_parameters()} - frozen) | {
        name for name, _ in network.named_buffers() if name.endswith(("running_mean", "running_var"))
    }
    state = network.state_dict()
    for name, value in state.items():
        if name not in drawn:
            continue
        if name.endswith("running_mean"):  # of decibels
            value.uniform_(-50, -20)
        elif name.endswith("running_var"):
            value.uniform_(200, 600)
        elif name.endswith("bias_table"):
            value.normal_(0, 2)
        elif "bias" in name or not value.ndim:
            value.uniform_(-0.1, 0.1)
        elif name.endswith(("weight_g", "original0")):
            value.uniform_(0.5 * gain, 1.5 * gain)
        elif name.endswith("alpha") or value.ndim == 1:
            value.uniform_(0.5, 1.5)
        else:
            bound = gain * (3 / value[0].numel()) ** 0.5
            value.uniform_(-bound, bound)
    return state


def leave_out_the_rest():
    sys.modules.update({name: MagicMock(__spec__=None) for name in NOT_NEEDED.split() if name not in sys.modules})
    tiny = RobertaConfig(vocab_size=4, hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4)
    patch.object(RobertaModel, "from_pretrained", lambda _: RobertaModel(tiny)).start()
    patch.object(model_loader, "download_file").start()


def loaded(loader):
    loader.load_model()
    return loader


def vggish(folder):
    """fadtk takes torchvggish from GitHub. In its release on PyPI, the front end is a call of its own."""
    import torchvggish

    file = folder / "vggish-10086976.pth"
    torch.save(lively(torchvggish.torchvggish._vgg(), 1.4), file, _use_new_zipfile_serialization=False)
    with patch("torch.hub.load_state_dict_from_url", return_value=torch.load(file)):
        model = torchvggish.vggish(postprocess=False)
    network = model.forward
    model.forward = lambda audio, rate: network(torchvggish.waveform_to_examples(audio, rate))
    with patch("torch.hub.load", return_value=model):
        return loaded(model_loader.VGGishModel())


@patch.object(transformers.AutoTokenizer, "from_pretrained", MagicMock())
def ms_clap(folder):
    import msclap

    loader = model_loader.CLAPModel("2023")
    loader.model_file = folder / "CLAP_weights_2023.pth"
    torch.save({"model": {}}, loader.model_file)
    with patch.object(transformers.AutoModel, "from_pretrained", RobertaModel.from_pretrained):
        torch.save({"model": lively(msclap.CLAP(loader.model_file).clap)}, loader.model_file)
        return loaded(loader)


@patch.object(transformers.PreTrainedTokenizerBase, "from_pretrained", MagicMock())
def laion_clap(folder, kind):
    import laion_clap

    loader = model_loader.CLAPLaionModel(kind)
    loader.model_file = folder / loader.model_file.name
    model = laion_clap.CLAP_Module(amodel={"audio": "HTSAT-tiny", "music": "HTSAT-base"}[kind]).model
    state = lively(model) | {"text_branch.embeddings.position_ids": torch.arange(514)[None]}
    training = {"epoch": 15, "name": kind, "optimizer": {"param_groups": [{"lr": np.float64(1e-4)}]}}
    torch.save(training | {"state_dict": {f"module.{key}": value for key, value in state.items()}}, loader.model_file)
    return loaded(loader)


def mert(folder):
    """MERT's own class is code on the hub. With this model's options it is the HuBERT of transformers."""
    config = HubertConfig()
    config.save_pretrained(folder)
    Wav2Vec2FeatureExtractor(sampling_rate=24_000, return_attention_mask=True).save_pretrained(folder)
    state = lively(HubertModel(config))
    for old, new in (("weight_g", "original0"), ("weight_v", "original1")):
        conv = "encoder.pos_conv_embed.conv"
        state[f"{conv}.{old}"] = state.pop(f"{conv}.parametrizations.weight.{new}")
    for name in state:
        if name.endswith(("out_proj.weight", "output_dense.weight")):
            state[name] *= 0.3  # else twelve layers average all frames into one
    torch.save(state, folder / "pytorch_model.bin")
    loader = model_loader.MERTModel()
    loader.huggingface_id = str(folder)
    return loaded(loader)


def encodec(folder, kind):
    from encodec import EncodecModel

    state = lively(getattr(EncodecModel, f"encodec_model_{kind}hz")(pretrained=False))

    def download(url, **_):
        file = folder / url.rsplit("/", 1)[1]
        torch.save(state, file)
        return torch.load(file)

    with patch("torch.hub.load_state_dict_from_url", download):
        return loaded(model_loader.EncodecEmbModel(kind))


def dac(folder):
    import dac

    model = dac.DAC(decoder_dim=16)  # the decoder is not used; the rest are the 44 kHz model's defaults
    lively(model, 0.7)
    file = model.save(folder / "weights.pth", package=False)
    with patch("dac.utils.download", return_value=file):
        return loaded(model_loader.DACModel())
