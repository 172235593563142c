"""Random programs whose stages or fields lie side by side, and not in one chain."""

import random
from typing import Any

from terms import Writer

Texts = dict[str, str]


class System:
    def __init__(self, dice: random.Random, dimensions: int, kind: str) -> None:
        self.dice, self.axes, self.kind = dice, range(dimensions), kind
        self.writer = Writer(dice, dimensions, "int" not in kind, is_light=True)
        self.stages: Texts = {}
        self.arguments: list[dict[str, Any]] = []

    def stage(self, text: str) -> str:
        name = f"stage{len(self.stages)}"
        self.stages[name] = text
        return name

    def read(self, image: str, axis: int, distance: int) -> str:
        return f"{image}{tuple(distance * (i == axis) for i in self.axes)}"

    def along(self, image: str, axis: int, radius: int) -> str:
        """A filter of one axis, whose weights may come at launch."""
        taps = self.writer.weights(2 * radius + 1, 1)
        if self.writer.is_real and self.dice.random() < 0.5:
            self.arguments.append({"Name": f"w{len(self.arguments)}", "Type": "float"})
            self.arguments[-1]["Value"], taps = taps, self.arguments[-1]["Name"]
        each = ", ".join(str(taps if i == axis else [1]) for i in self.axes)
        return self.writer.scaled(f"separable({image}, {each})")

    def passes(self) -> dict[str, Any]:
        """Filters that take an axis at a time, and their sum."""
        radius, ends = self.writer.radius(2, 2) * self.dice.choice([1, 1, 2, 4]), []
        for _ in range(self.dice.choice([1, 1, len(self.axes)])):
            image = "in0"
            for axis in self.dice.sample(self.axes, len(self.axes)):
                image = self.stage(self.along(image, axis, radius))
            ends.append(self.writer.own(image))
        return self.config(1, [" + ".join(ends)])

    def moments(self) -> dict[str, Any]:
        """Local means of products, and a formula of them."""
        count, radius = self.dice.randint(1, 2), self.writer.radius(2, 1) * self.dice.randint(1, 2)
        images = [f"in{i}" for i in range(count)]
        images += [self.stage(self.along("in0", axis, 1)) for axis in self.axes[: 3 - count]]
        taps = f", {self.writer.weights(2 * radius + 1, 1)}" * len(self.axes)
        means = []
        for _ in range(self.dice.randint(2, 5)):
            product = " * ".join(map(self.writer.own, self.dice.choices(images, k=2)))
            means.append(f"separable({self.stage(product)}{taps})")
        return self.config(count, [f"{means[0]} * {means[1]} / (1 + abs({' + '.join(means[1:])}))"])

    def leapfrog(self) -> dict[str, Any]:
        """Two sets of fields on a staggered grid, each moved by the other's slopes."""
        first, second = (self.dice.randint(1, 3) for _ in range(2))
        order, materials = self.dice.choice([1, 1, 2]), self.dice.randint(0, 2)
        count = first + second + materials

        def moved(field: int, sources: list[str], shift: int) -> str:
            terms = []
            for axis in self.dice.sample(self.axes, self.dice.randint(1, len(self.axes))):
                image = self.dice.choice(sources)
                for i in range(order):
                    ahead, behind = (self.read(image, axis, shift + d) for d in (i, -1 - i))
                    terms.append(f"{self.writer.weights(4, 0)} * ({ahead} - {behind})")
            factor = self.writer.own(f"in{count - 1 - field % materials}") if materials else "0.3"
            return f"{self.writer.own(f'in{field}')} + {factor} * ({' + '.join(terms)})"

        others = [f"in{first + i}" for i in range(second)]
        halves = [self.stage(moved(i, others, 1)) for i in range(first)]
        results = [moved(first + i, halves, 0) for i in range(second)]
        return self.config(count, [*map(self.writer.own, halves), *results], has_steps=True)

    def lattice(self) -> dict[str, Any]:
        """Each field comes from one neighbour, and relaxes towards their total."""
        count = self.dice.randint(4, 9 if len(self.axes) == 2 else 15)
        reads = [self.dice.choice(self.writer.box(f"in{i}", 1)) for i in range(count)]
        total = f"({' + '.join(reads)})"
        drift = f"({' - '.join(reads[::2])}) / (1 + {total})"
        results = [f"0.4 * {read} + {self.writer.weights(count, 0)} * {drift}" for read in reads]
        return self.config(count, results, has_steps=True)

    def config(self, inputs: int, results: list[str], has_steps: bool = False) -> dict[str, Any]:
        def listed(texts: Texts) -> list[dict[str, str]]:
            return [{"Name": k, "Type": self.kind, "Expression": v} for k, v in texts.items()]

        outputs = listed({f"out{i}": text for i, text in enumerate(results)})
        for i, output in enumerate(outputs if has_steps else []):
            output["Feeds"] = f"in{i}"
        return {
            "Inputs": [{"Name": f"in{i}", "Type": self.kind} for i in range(inputs)],
            "Arguments": self.arguments,
            "Stages": listed(self.stages),
            "Outputs": outputs,
        }


def system(dice: random.Random, dimensions: int) -> dict[str, Any]:
    write = dice.choices(
        [System.passes, System.moments, System.leapfrog, System.lattice], [3, 2, 3, 1]
    )[0]
    kinds = ["float"] * 4 + (["uint8", "uint16"] if write is System.passes else ["double"])
    return write(System(dice, dimensions, dice.choice(kinds)))
