"""Trains the encoder on KLiCKe and writes its weight file.

micromamba create -n stillme -f environment.yml
micromamba run -n stillme python train.py KLICKE_FOLDER ..
"""

import argparse
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import augment
import corpus
import export
from network import VIEWS, Encoder, Shape

SCALE, MARGIN = 20.0, 0.1
KEYSTROKES_A_STEP = 10_500
WINDOW_SIZES = (30, 40, 50, 60, 80, 100)
ONE_HANDED_SHARE = 0.08
# How much each view counts, for windows typed with both hands, the left, the right.
VIEW_WEIGHTS = torch.tensor([[1, 0.35, 0.35], [0.3, 1, 0], [0.3, 0, 1]])


def loss_of_batch(net: Encoder, centres: Tensor, data: corpus.Corpus) -> Tensor:
    """Cosine softmax over the writers for every view, plus telling the hands."""
    size = WINDOW_SIZES[int(torch.randint(len(WINDOW_SIZES), ()))]
    writer = torch.randint(len(centres), (KEYSTROKES_A_STEP // size,))
    hand = augment.pick_hands(len(writer), ONE_HANDED_SHARE)
    typing = augment.another_day(data.windows(writer, size))
    typing = augment.another_clock(augment.one_hand(typing, hand))
    target = writer.repeat_interleave(VIEWS)
    with torch.autocast("cpu", torch.bfloat16):
        vectors, hands = net(typing)
        logits = (vectors.flatten(0, 1) * SCALE) @ F.normalize(centres, dim=-1).T
    logits.scatter_add_(1, target[:, None], logits.new_full((len(target), 1), -MARGIN * SCALE))
    identity = F.cross_entropy(logits, target, reduction="none").float()
    identity = (identity.view(-1, VIEWS) * VIEW_WEIGHTS[hand]).sum(1).mean()
    return identity + 0.5 * F.cross_entropy(hands, hand)


def optimisers(net: Encoder, centres: nn.Parameter) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and AdamW for the rest."""
    matrices: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, p in net.named_parameters():
        hidden = p.ndim == 2 and not name.startswith(("key", "pair", "hands"))
        (matrices if hidden else rest).append(p)
    groups: list[dict[str, object]] = [{"params": rest}, {"params": [centres], "lr": 1e-2}]
    return [
        torch.optim.AdamW(groups, 5e-3, weight_decay=0.02, fused=True),
        torch.optim.Muon(matrices, 1e-2, weight_decay=0.05),
    ]


def train(data: corpus.Corpus, steps: int) -> Encoder:
    """Warm up, hold the rate, then let it fall to zero over the last 70%."""
    shape = Shape()
    net = Encoder(shape)
    centres = nn.Parameter(0.05 * torch.randn(len(data.start), shape.vector))
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda i: min((i + 1) / 100, 1, (1 - i / steps) / 0.7))
        for o in optimisers(net, centres)
    ]
    recent = 0.0
    for step in range(1, steps + 1):
        loss = loss_of_batch(net, centres, data)
        torch.autograd.backward(loss)
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.optimizer.zero_grad()
            schedule.step()
        recent += float(loss.detach()) / 500
        if step % 500 == 0:
            print(f"step {step} of {steps}: loss {recent:.3f}", flush=True)
            recent = 0.0
    return net


def main() -> None:
    """Read the arguments, train, and write the results."""
    parser = argparse.ArgumentParser(description="Train the stillme encoder.")
    parser.add_argument("klicke", type=Path, help="folder of KLiCKe recordings, part-*.csv.gz")
    parser.add_argument("out", type=Path, help="folder for the weights and the golden vectors")
    parser.add_argument("--steps", type=int, default=24_000)
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    data = corpus.load(args.klicke)
    export.write(train(data, args.steps), data, args.out)


if __name__ == "__main__":
    main()
