"""Loads recordings as flat arrays of text keystrokes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

LEFT_KEYS = (
    "Backquote Digit1 Digit2 Digit3 Digit4 Digit5 KeyQ KeyW KeyE KeyR KeyT "
    "KeyA KeyS KeyD KeyF KeyG KeyZ KeyX KeyC KeyV KeyB"
).split()
RIGHT_KEYS = (
    "Digit6 Digit7 Digit8 Digit9 Digit0 Minus Equal KeyY KeyU KeyI KeyO KeyP "
    "BracketLeft BracketRight Backslash KeyH KeyJ KeyK KeyL Semicolon Quote "
    "KeyN KeyM Comma Period Slash"
).split()
# Index 0 stands for "no key": the edge of a window.
KEYS = ["", *LEFT_KEYS, *RIGHT_KEYS, "Space", "Backspace"]
NEITHER, LEFT, RIGHT = 0, 1, 2
SIDES = torch.tensor(
    [NEITHER] + [LEFT] * len(LEFT_KEYS) + [RIGHT] * len(RIGHT_KEYS) + [NEITHER] * 2
)


@dataclass(frozen=True)
class Typing:
    """Rows of keystrokes, with times in milliseconds."""

    key: Tensor
    hold: Tensor
    gap: Tensor  # since the previous press


@dataclass(frozen=True)
class Corpus:
    """Every writer's keystrokes, end to end."""

    typing: Typing
    start: Tensor
    length: Tensor

    def windows(self, writer: Tensor, size: int) -> Typing:
        """Cut one window at a random place from each of the writers."""
        room = self.length[writer] - size + 1
        first = self.start[writer] + (torch.rand(len(writer)) * room).long()
        at = first[:, None] + torch.arange(size)
        return Typing(self.typing.key[at].long(), self.typing.hold[at], self.typing.gap[at])


def load(folder: Path) -> Corpus:
    """Read KLiCKe, without short essays and on-screen keyboards, which have no holds."""
    rows = pd.concat(pd.read_csv(part) for part in sorted(folder.glob("part-*.csv.gz")))
    rows["key"] = rows["key"].map({name: i for i, name in enumerate(KEYS)})
    rows = rows.dropna(subset="key")
    rows["hold"] = rows["release_ms"] - rows["press_ms"]
    rows["gap"] = rows.groupby("user")["press_ms"].diff().fillna(1e4)
    holds = rows.groupby("user")["hold"]
    rows = rows[(holds.transform("size") >= 500) & (holds.transform("median") >= 25)]
    length = torch.tensor(rows.groupby("user", sort=False).size().to_numpy())
    typing = Typing(
        torch.tensor(rows["key"].to_numpy(np.uint8)),
        torch.tensor(rows["hold"].to_numpy(np.float32)),
        torch.tensor(rows["gap"].to_numpy(np.float32)),
    )
    return Corpus(typing, length.cumsum(0) - length, length)
