"""Stands in for what KLiCKe lacks: other days, other keyboards and one hand."""

import torch
from torch import Tensor

from corpus import KEYS, LEFT, NEITHER, RIGHT, SIDES, Typing


def _uniform(rows: int, low: float, high: float) -> Tensor:
    return torch.empty(rows, 1).uniform_(low, high)


def _per_key(key: Tensor) -> Tensor:
    return torch.randn(len(key), len(KEYS)).gather(1, key)


def another_day(t: Typing) -> Typing:
    """Change the pace and the holds, overall and for each key.

    The strength varies from row to row. Weak rows keep the network sharp on the
    same keyboard, and strong ones make it tolerant of another.
    """
    rows = len(t.key)
    strength = _uniform(rows, 0.2, 1.8)

    def normal(sigma: float) -> Tensor:
        return torch.randn(rows, 1) * sigma * strength

    hold = t.hold * normal(0.09).exp() + normal(10)
    hold = hold + _per_key(t.key) * _uniform(rows, 0, 6) * strength
    pace = normal(0.10) + _per_key(t.key) * _uniform(rows, 0, 0.05) * strength
    return Typing(t.key, hold.clamp(min=5), t.gap.clamp(max=5000) * pace.exp())


def one_hand(t: Typing, hand: Tensor) -> Typing:
    """Retype each row with the hand given for it; NEITHER leaves the row alone.

    This is a family of random disturbances, on purpose not the simulator that
    the evaluation uses. Strengths are 0.6 to 1.2 on that simulator's scale.
    """
    rows = len(t.key)
    used = (hand != NEITHER)[:, None]
    strength = _uniform(rows, 0.6, 1.2)
    side = SIDES[t.key]
    far = used & (side != NEITHER) & (side != hand[:, None])
    before = far.roll(1, 1)
    moved = (far | before) & (t.key != t.key.roll(1, 1))
    reach = torch.where(far != before, _uniform(rows, 100, 260), _uniform(rows, 40, 160))
    reach = reach * strength * (0.35 * torch.randn_like(t.gap)).exp()
    slower = t.gap * (1 + strength * _uniform(rows, 0, 0.15) * used)
    far_hold = _uniform(rows, 60, 120) * (0.2 * torch.randn_like(t.hold)).exp()
    hold = torch.where(far, t.hold.lerp(far_hold, (0.7 * strength).expand_as(t.hold)), t.hold)
    gap = torch.where(moved, torch.maximum(slower, hold.roll(1, 1)) + reach, slower)
    return Typing(t.key, hold, gap)


def pick_hands(rows: int, share: float) -> Tensor:
    """Choose the rows that are retyped with one hand, and the hand."""
    hand = torch.randint(LEFT, RIGHT + 1, (rows,))
    return torch.where(torch.rand(rows) < share, hand, NEITHER)


def another_clock(t: Typing) -> Typing:
    """Blur both edges, then round them to a timer's tick.

    The blur hides the scan rate of the writer's keyboard, which identifies a
    KLiCKe writer but is shared by an owner and their intruder.
    """
    rows = len(t.key)
    tick = torch.tensor([15.625, 15.625, 15.625, 10, 8, 1, 1, 1])[torch.randint(8, (rows, 1))]
    blur = torch.where(tick > 9, 1.5, 3.5)
    press = t.gap.cumsum(1) + _uniform(rows, 0, 16)

    def observe(time: Tensor) -> Tensor:
        return ((time + blur * torch.randn_like(time)) / tick).floor().mul(tick).round()

    down, up = observe(press), observe(press + t.hold)
    return Typing(t.key, (up - down).clamp(min=0), (down - down.roll(1, 1)).clamp(min=0))
