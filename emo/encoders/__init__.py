"""The audio encoders. To add one, write an `Encoder` in a file here and list it in FAMILIES."""

from emo.encoders.base import Encoder
from emo.encoders.cdpam import Cdpam
from emo.encoders.clap import LaionAudio, LaionMusic, MsClap
from emo.encoders.dac import Dac
from emo.encoders.descriptors import Descriptors
from emo.encoders.encodec import Encodec24, Encodec48
from emo.encoders.musicnn import Musicnn
from emo.encoders.vggish import Vggish
from emo.encoders.wav2vec import Mert, Wav2Vec
from emo.encoders.whisper import Whisper

FAMILIES: tuple[type[Encoder], ...] = (
    Descriptors,
    Musicnn,
    Whisper,
    Wav2Vec,
    Cdpam,
    Vggish,
    MsClap,
    LaionAudio,
    LaionMusic,
    Mert,
    Encodec24,
    Encodec48,
    Dac,
)
