"""Writes the weight file and the golden vectors that the Go encoder must match."""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

import augment
from corpus import KEYS, Corpus, Typing
from network import VIEWS, Encoder

FORMAT = "stillme-encoder-1"


def population(net: Encoder, corpus: Corpus) -> dict[str, Tensor]:
    """Fit, for each view, the Gaussian from which synthetic rivals are drawn.

    Only a mean and two covariance factors leave here, so no writer's template ships.
    """
    windows = 12
    writers = torch.arange(len(corpus.start)).repeat_interleave(windows)
    batches = [augment.another_clock(corpus.windows(w, 50)) for w in torch.split(writers, 240)]
    vectors = torch.cat([net(batch)[0] for batch in batches])
    vectors = torch.unflatten(vectors, 0, (-1, windows))
    fitted = {}
    for view in range(VIEWS):
        centres = vectors[:, :, view].mean(1)
        spread = (vectors[:, :, view] - centres[:, None]).flatten(0, 1)
        ridge = 1e-6 * torch.eye(centres.shape[1])
        fitted[f"population.{view}.mean"] = centres.mean(0)
        fitted[f"population.{view}.between"] = torch.linalg.cholesky(centres.T.cov() + ridge)
        fitted[f"population.{view}.within"] = torch.linalg.cholesky(spread.T.cov() + ridge)
    return fitted


def golden(net: Encoder) -> list[dict[str, object]]:
    """Encode random keystrokes, of lengths that end inside and on a block of ten."""
    cases: list[dict[str, object]] = []
    for size in (7, 50, 103):
        key = torch.randint(1, len(KEYS), (1, size))
        hold = (100 * (0.7 * torch.randn(1, size)).exp()).round()
        gap = (180 * (1.1 * torch.randn(1, size)).exp()).round()
        vectors, hands = net(Typing(key, hold, gap))
        cases.append(
            {
                "keys": [KEYS[k] for k in key[0].tolist()],
                "holds": hold[0].tolist(),
                "gaps": gap[0].tolist(),
                "vectors": vectors[0].double().round(decimals=5).tolist(),
                "hands": hands[0].softmax(0).double().round(decimals=5).tolist(),
            }
        )
    return cases


@torch.no_grad()
def write(net: Encoder, corpus: Corpus, folder: Path) -> None:
    """Store matrices at half precision, and describe the network as it is stored."""
    torch.manual_seed(1)
    net.eval()
    for parameter in net.parameters():
        if parameter.ndim == 2:
            parameter.copy_(parameter.half())
    tensors = {
        name: (t.half() if t.ndim == 2 else t).contiguous()
        for name, t in (net.state_dict() | population(net, corpus)).items()
        if t.is_floating_point()
    }
    metadata = {
        "format": FORMAT,
        "keys": " ".join(KEYS[1:]),
        "trained_on": "The KLiCKe Corpus (Tian, Crossley and Van Waes, 2025), "
        "(c) 2024 The Learning Agency Lab, CC BY 4.0",
    }
    (folder / "testdata").mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "weights.safetensors", metadata)
    (folder / "testdata" / "golden.json").write_text(json.dumps(golden(net)) + "\n")
