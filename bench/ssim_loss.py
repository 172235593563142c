"""Forward and backward of an SSIM loss on 16x3x512x512 floats, beside PyTorch under torch.compile.

The window is an 11x11 Gaussian, the border is zeros, and the gradient is by the first image.
PyTorch's loss is written in two ways, since either may be the faster. Each time is the median of
9 rounds of 10 steps, by CUDA events, so it includes the host wherever the GPU waits for it.
"""

import argparse
import json
import math
import statistics
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

import stenciltune

SHAPE = (16, 3, 512, 512)
SIZE = (SHAPE[3], SHAPE[2], SHAPE[0] * SHAPE[1])
CURVE = [math.exp(-i * i / 4.5) for i in range(-5, 6)]
WEIGHTS = [value / sum(CURVE) for value in CURVE]
Loss = Callable[[Any, Any], Any]


def loss_with(blur: Callable[[Any], Any]) -> Loss:
    def loss(p: Any, q: Any) -> Any:
        mean_p, mean_q = blur(p), blur(q)
        var_p, var_q = blur(p * p) - mean_p * mean_p, blur(q * q) - mean_q * mean_q
        covariance = blur(p * q) - mean_p * mean_q
        above = (2 * mean_p * mean_q + 1e-4) * (2 * covariance + 9e-4)
        below = (mean_p * mean_p + mean_q * mean_q + 1e-4) * (var_p + var_q + 9e-4)
        return 1 - (above / below).mean()

    return loss


def by_convolutions(device: str) -> Loss:
    row = torch.tensor(WEIGHTS, device=device).repeat(SHAPE[1], 1, 1, 1)
    column = row.transpose(2, 3).contiguous()

    def blur(x: Any) -> Any:
        x = functional.conv2d(x, row, padding=(0, 5), groups=SHAPE[1])
        return functional.conv2d(x, column, padding=(5, 0), groups=SHAPE[1])

    return loss_with(blur)


def by_slices() -> Loss:
    def blur(x: Any) -> Any:
        height, width = x.shape[2:]
        x = functional.pad(x, (5, 5, 5, 5))
        x = sum(weight * x[..., i : i + width] for i, weight in enumerate(WEIGHTS))
        return sum(weight * x[..., i : i + height, :] for i, weight in enumerate(WEIGHTS))

    return loss_with(blur)


def ssim_stencil() -> stenciltune.Stencil:
    config = json.loads(stenciltune.stencil("ssim").config)
    config["Stencil"]["Border"] = "constant"
    return stenciltune.stencil(config)


def report(name: str, loss: Loss, p: Any, q: Any, expected: Any) -> None:
    def step() -> Any:
        return torch.autograd.grad(loss(p, q), p)[0]

    error = (step() - expected).abs().max() / expected.abs().max()
    rounds = []
    for _ in range(9):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        step()
        start.record()
        for _ in range(10):
            step()
        end.record()
        end.synchronize()
        rounds.append(start.elapsed_time(end) * 100)
    median = statistics.median(rounds)
    print(f"{name:36}{median:8.0f} us   gradient within {error:.1e} of double", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", default="15s", help="for each of the two stencils; 0 for none")
    parser.add_argument("--only", choices=["stenciltune", "convolutions", "slices"])
    options = parser.parse_args()
    torch.manual_seed(0)
    p = torch.rand(SHAPE, device="cuda", requires_grad=True)
    q = (p.detach() + 0.1 * torch.randn_like(p)).clamp(0, 1)
    given = p, q, torch.autograd.grad(by_slices()(p.double(), q.double()), p)[0]
    if options.only in (None, "stenciltune"):
        ssim = ssim_stencil()

        def ours(p: Any, q: Any) -> Any:
            return 1 - ssim(p, q).mean()

        report("stenciltune", ours, *given)
        if options.budget != "0":
            for stencil in (ssim, *ssim.adjoints(SIZE, "p")):
                match = stencil.tune(SIZE, budget=options.budget)
                print(f"  {stencil.description.name}: {match.time_ms} ms, floor {match.floor_ms}")
            report("stenciltune, tuned", ours, *given)
    for name, loss in [("convolutions", by_convolutions("cuda")), ("slices", by_slices())]:
        if options.only in (None, name):
            report(f"torch.compile, {name}", torch.compile(loss, fullgraph=True), *given)


if __name__ == "__main__":
    main()
