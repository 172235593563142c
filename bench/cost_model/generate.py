"""Prints the configs of random stencils of the kinds that users write, one to a line.

The cost model is fitted to trials of these. Each has a large and a small size.
"""

import argparse
import json
import random
from typing import Any

from systems import system
from terms import Writer

SIZES = {
    2: (["4096x4096", "8192x4096", "3840x2160", "6000x4000", "2560x2560", "8192x8192"],
        ["1920x1080", "1280x720", "2560x1440", "1024x1024", "512x512", "256x256", "2000x1504"]),
    3: (["384x384x384", "512x512x256", "320x320x320", "400x304x200", "512x384x448"],
        ["128x128x128", "192x192x192", "256x256x64", "256x256x256"]),
}  # fmt: skip
UNALIGNED = {2: ["4095x4095", "1921x1081"], 3: ["381x383x255", "161x161x161"]}
BORDERS = ["replicate", "replicate", "constant", "reflect", "reflect101", "wrap", "interior"]


def chain(dice: random.Random, dimensions: int) -> dict[str, Any]:
    is_wide = dice.random() < (0.25 if dimensions == 2 else 0.12)
    has_steps = not is_wide and dice.random() < 0.4
    stages = 0 if is_wide else dice.choice([0, 0, 0, 0, 0, 1, 1, 2, 3])
    types = ["float"] * 5 + ["double"] * (3 if has_steps else 1) + ["int32", "uint8"]
    kind = dice.choice(types if has_steps else [*types, *["uint8"] * 4, "uint16", "int16", "half"])
    fields = 1 if is_wide else dice.choice([1, 1, 1, 2, 2, 3] + [4, 6] * has_steps)
    if dimensions == 3 and kind not in ("float", "double"):  # Such volumes are scans.
        fields, stages = 1, min(stages, 1)
    is_light = stages > 0 or fields > 2 or (has_steps and dice.random() < 0.8)
    writer = Writer(dice, dimensions, "int" not in kind, is_light)
    inputs = [f"in{i}" for i in range(fields)]
    result: dict[str, Any] = {"Inputs": [{"Name": name, "Type": kind} for name in inputs]}

    latest = inputs[0]
    for i in range(stages):
        others = dice.sample(inputs, dice.randint(0, min(2, fields)))
        text = writer.expression(latest, others)
        latest = f"stage{i}"
        result.setdefault("Stages", []).append({"Name": latest, "Type": kind, "Expression": text})
    count = dice.randint(1, fields)
    result["Outputs"] = []
    for i in range(count):
        others = inputs[count:] if i == 0 else [inputs[i - 1]]
        main = latest if i == 0 else inputs[i]
        text = writer.wide(main) if is_wide else writer.expression(main, others)
        output = {"Name": f"out{i}", "Type": kind, "Expression": text}
        if has_steps:
            output["Feeds"] = inputs[i]
        elif dice.random() < 0.15:
            output["Type"] = dice.choice(["uint8", "int16", "float"])
        result["Outputs"].append(output)
    if has_steps and count < fields and dice.random() < 0.5:  # As a wave keeps its earlier level.
        copy = {"Name": "kept", "Type": kind, "Expression": writer.own(inputs[0])}
        result["Outputs"].append(copy | {"Feeds": inputs[count]})
    if dice.random() < 0.05:
        result["Reductions"] = [{"Name": "total", "Op": "sum", "Expression": writer.own(latest)}]
    if dimensions == 2 and not has_steps and dice.random() < 0.15:
        result["Channels"] = dice.choice([3, 4])
    return result


def stencil(dice: random.Random) -> dict[str, Any]:
    dimensions = dice.choice([2, 2, 2, 3, 3])
    result = (system if dice.random() < 0.3 else chain)(dice, dimensions)
    has_steps = "Feeds" in result["Outputs"][0]
    sizes = [dice.choice(choices) for choices in SIZES[dimensions]]
    result["Sizes"] = UNALIGNED[dimensions] if dice.random() < 0.12 else sizes
    return result | {"Border": dice.choice(BORDERS), "Steps": 192 if has_steps else 1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    options = parser.parse_args()
    for seed in range(options.first_seed, options.first_seed + options.count):
        general = {"BenchmarkName": f"generated{seed}"}
        print(json.dumps({"General": general, "Stencil": stencil(random.Random(seed))}))


if __name__ == "__main__":
    main()
