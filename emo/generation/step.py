"""One step of sampling, from the latest notes to the next."""

import torch
from torch import Tensor, nn

from emo.generation.attention import Remembering
from emo.generation.model import Inputs, Model
from emo.generation.tokens import GAP, PART, PIANO, PITCH, SIZES


def _odds(score: Tensor, temperature: Tensor, least: Tensor) -> Tensor:
    odds = ((score - score.amax(1, keepdim=True)) / temperature).exp()
    return odds * (odds >= least)


def _gap_odds(score: Tensor, temperature: Tensor, least: Tensor) -> Tensor:
    """Sharpening steadies the pulse. It leaves the chance of a gap of 0 alone, or chords would swell."""
    plain, moving = score.softmax(1), _odds(score[:, 1:], temperature, least)
    return torch.cat([plain[:, :1], moving * (plain[:, 1:].sum(1, True) / moving.sum(1, True))], 1)


class Step(nn.Module):
    """The inputs hold each piece twice: all of them with the emotion, and then all with its foil."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(
        self,
        tokens: Tensor,  # the first five are `Inputs`
        clock: Tensor,
        emotion: Tensor,
        known: Tensor,
        settings: Tensor,
        gap_costs: Tensor,  # (pieces, gaps): the log-odds that each loses
        key_costs: Tensor,  # (pieces, parts, pitches)
        guidance: Tensor,  # (fields, pieces, 1), as are the next two
        temperature: Tensor,
        dice: Tensor,
        least: Tensor,
        mask: Tensor,
        *past: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Each piece's next note, and the keys and values of the inputs."""
        attention = Remembering(clock, self.model.speeds, past, mask)
        states = self.model(Inputs(tokens, clock, emotion, known, settings), attention)
        state = states[:, -1].reshape(2, -1, self.model.config.width)
        note: list[Tensor] = []
        for field in range(len(SIZES)):
            if field:
                state = self.model.after(state, field - 1, note[-1][:, 0])
            if field == PART and not self.model.config.band:
                note.append(torch.full_like(note[GAP], PIANO))
                continue
            wanted, foil = self.model.logits(state, field).unbind()
            score = foil + guidance[field] * (wanted - foil)
            if field == GAP:
                score = score - gap_costs
            if field == PITCH:
                score = score - key_costs.gather(1, note[PART][..., None].expand(-1, 1, SIZES[PITCH]))[:, 0]
            total = (_gap_odds if field == GAP else _odds)(score, temperature[field], least).cumsum(1)
            note.append((total <= dice[field] * total[:, -1:]).sum(1, True))
        return torch.cat(note, 1), torch.stack(attention.new)
