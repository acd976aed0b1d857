"""The encoder. engine/encoder runs the same arithmetic in Go."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from corpus import KEYS, LEFT, RIGHT, SIDES, Typing

VIEWS = 3  # the whole keyboard, the left side, the right side
KEY_WIDTH, PAIR_WIDTH = 16, 8
CONTEXT = 3 * KEY_WIDTH + 2 * PAIR_WIDTH
TIMINGS = 32  # nine for each of three keystrokes, padded


@dataclass(frozen=True)
class Shape:
    """The sizes of the layers, each a multiple of 64."""

    width: int = 192
    blocks: int = 2
    pooled: int = 640
    head: int = 384
    vector: int = 192


def timings(t: Typing) -> Tensor:
    """Describe each keystroke in nine numbers. The first follows a long pause."""
    hold = t.hold.clamp(10, 500)
    gap = F.pad(t.gap[:, 1:], (1, 0), value=2500).clamp(5, 2500)
    previous = torch.cat([hold[:, :1], hold[:, :-1]], 1)
    flight = gap - previous  # negative in rollover
    return torch.stack(
        [
            (hold / 100).log() * 2.5,
            (hold.clamp(max=250) - 100) / 40,
            (gap / 180).log() * 1.3,
            (gap.clamp(max=400) - 180) / 110,
            torch.asinh(flight / 50) * 0.7 - 0.7,
            flight / (flight.abs() + 15),
            (gap >= 1000).float(),
            (hold / previous).log() * 2.5,
            torch.asinh((flight + hold) / 50) - 2,
        ],
        -1,
    )


def _gate(inputs: int, outputs: int) -> nn.Linear:
    """Make a layer whose output, clamped to 0..1, starts half open."""
    layer = nn.Linear(inputs, outputs)
    nn.init.constant_(layer.bias, 0.5)
    layer.weight.data *= 0.5
    return layer


class Encoder(nn.Module):
    """Turns windows into one unit vector a view, and tells which hands typed."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        depth = range(shape.blocks + 1)
        self.key = nn.Embedding(len(KEYS), KEY_WIDTH)
        self.pair = nn.Embedding(len(KEYS) ** 2, PAIR_WIDTH)
        nn.init.normal_(self.pair.weight, std=0.05)
        self.layer = nn.ModuleList(
            nn.Linear(shape.width if i else CONTEXT + TIMINGS, shape.width) for i in depth
        )
        self.gate = nn.ModuleList(_gate(CONTEXT, shape.width) for _ in depth)
        self.value = nn.Linear(shape.width, shape.pooled)
        self.attention = _gate(shape.width, shape.pooled)
        self.prior = nn.Parameter(torch.zeros(shape.pooled))
        self.norm_in = nn.ModuleList(nn.BatchNorm1d(shape.pooled) for _ in range(VIEWS))
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Linear(shape.pooled, shape.head)
        self.out = nn.Linear(shape.pooled + shape.head, shape.vector)
        self.norm_out = nn.ModuleList(
            nn.BatchNorm1d(shape.vector, affine=False) for _ in range(VIEWS)
        )
        self.hands = nn.Linear(shape.head, 3)

    def _body(self, t: Typing) -> Tensor:
        """Describe each keystroke from its keys and timings and its two neighbours'."""
        padded = F.pad(t.key, (1, 1))
        keys = self.key(padded)
        pairs = self.pair(padded[:, :-1] * len(KEYS) + padded[:, 1:])
        context = torch.cat(
            [keys[:, :-2], keys[:, 1:-1], keys[:, 2:], pairs[:, :-1], pairs[:, 1:]], -1
        )
        if torch.is_autocast_enabled("cpu"):
            context = context.bfloat16()  # once, rather than in every gate
        times = F.pad(timings(t), (0, 0, 1, 1)).to(context.dtype)
        x = torch.cat([context, times[:, :-2], times[:, 1:-1], times[:, 2:]], -1)
        x = F.pad(x, (0, CONTEXT + TIMINGS - x.shape[-1]))
        for i, (layer, gate) in enumerate(zip(self.layer, self.gate, strict=True)):
            step = F.relu(layer(x)) * F.hardtanh(gate(context), 0, 1)
            x = x + step if i else step
        return x

    def forward(self, t: Typing) -> tuple[Tensor, Tensor]:
        """Give vectors as [window, view, :], and logits of both hands, left, right."""
        x = self._body(t)
        # Each channel is a mean over the keystrokes that it attends to, shrunk
        # when they are few. That makes it depend little on the words typed.
        weight = F.hardtanh(self.attention(x), 0, 1)
        side = SIDES[t.key]
        member = torch.stack([torch.ones_like(side), side == LEFT, side == RIGHT], 1).float()
        total = (member @ (F.relu(self.value(x)) * weight)).float()
        pooled = total / ((member @ weight).float() + self.prior.exp())
        z = self.dropout(torch.stack([n(pooled[:, v]) for v, n in enumerate(self.norm_in)], 1))
        hidden = F.relu(self.head(z))
        out = self.out(torch.cat([z.to(hidden.dtype), hidden], -1)).float()
        out = torch.stack([n(out[:, v]) for v, n in enumerate(self.norm_out)], 1)
        return F.normalize(out, dim=-1), self.hands(hidden[:, 0]).float()
