"""Programs in double whose gradients finite differences can check: stages, scales, channels,
every border, arguments, reductions and steps. They are short, since a GPU must compile each."""

import math
import random

import numpy as np

SIDES = ["constant", "replicate", "reflect", "reflect101"]
FORMS = [
    *["{} + {}", "{} - {}", "{} * {}", "{} / (2 + {} ** 2)", "fma({}, {}, s)", "s * {} + {}"],
    *["sqrt(1 + {} ** 2) * {}", "exp(tanh({})) - {}", "log(2 + sin({})) + cos({})"],
    *["max({}, {})", "min({}, 0.3) * abs({})", "atan2({}, 2 + {} ** 2)", "{} if x % 2 else {}"],
]


class RandomProgram:
    def __init__(self, seed):
        self.dice, self.numbers = random.Random(seed), np.random.default_rng(seed)
        chance, pick = self.chance, self.dice.choice
        self.dimensions = 3 if chance(8) else 2
        self.has_scales, self.channels = chance(4), pick([1, 1, 1, 2, 3])
        self.size = [self.dice.randint(1, 4 if self.dimensions == 3 else 9) for _ in "xy"]
        self.size.append(self.dice.randint(1, self.dimensions))
        is_interior = not self.has_scales and chance(5)
        self.images = []

        def image(name, **keys):
            own = {} if is_interior else {"Border": self.borders(), "BorderValue": 0.5}
            scale = pick([0.5, 1, 2]) if self.has_scales and self.images else 1
            item = {"Name": name, "Channels": self.channels, "Scale": scale, **own, **keys}
            self.images.append(item)
            return item

        layout = pick(["interleaved", "interleaved", "planar"])
        inputs = [image("a", Type="double", Layout=layout)]
        if chance(2):
            axes = {"Axes": pick(["x", "y", "xy"])} if chance(3) else {}
            inputs.append(image("b", Type="double", Channels=pick([1, self.channels]), **axes))
        stages = [image("stage", Expression=self.expression())] if chance(2) else []
        output = {"Name": "out", "Type": "double", "Channels": self.channels, "Layout": layout}
        output["Expression"] = self.expression() + " + a(0, 0" + ", 0)"[-3 * self.dimensions + 5 :]
        self.steps = pick([1, 1, 1, 2, 3])
        if self.steps > 1:
            output.update(Feeds="a", Expression=f"tanh({output['Expression']})")
        elif self.has_scales:
            output["Scale"] = pick([0.5, 1, 2])
        self.arguments = {"w": self.numbers.normal(size=3), "s": self.numbers.normal(size=())}
        section = {"Inputs": inputs, "Stages": stages, "Outputs": [output]}
        section["Arguments"] = [
            {"Name": name, "Type": "double", "Value": value}
            for name, value in self.arguments.items()
        ]
        if chance(2):  # They keep their values, and need no gradient.
            self.arguments = {}
        if is_interior:
            section["Border"] = "interior"
        elif chance(4):
            operation = pick(["sum", "sum", "min", "max"])
            section["Reductions"] = [{"Name": "r", "Op": operation, "Expression": self.term()}]
        self.config = {"Stencil": section}
        self.inputs = [self.numbers.normal(size=self.shape_of(item)) for item in inputs]

    def chance(self, one_in):
        return self.dice.randrange(one_in) == 0

    def borders(self):
        def sides():
            if self.chance(4):
                return self.dice.choices(SIDES, k=2)
            return self.dice.choice([*SIDES, "wrap"])

        return [sides() for _ in range(self.dimensions)]

    def term(self):
        source = self.dice.choice(self.images[-2:])
        name = source["Name"]
        if source["Channels"] > 1 and self.chance(4):
            name += f"[(channel + 1) % {source['Channels']}]" if self.chance(2) else "[0]"
        offsets = ", ".join(str(self.dice.randint(-2, 2)) for _ in range(self.dimensions))
        return self.dice.choice(
            [
                *[f"{name}({offsets})"] * 4,
                f"separable({name}, w, [0.5, 0.25])",
                f"correlate({name}, [[0.5, 0, -1], [0.25, s, 0]])",
                f"sum(window({name}, 2, 3)) / 6",
                f"median(window({name}, 3, 1))",
            ]
        )

    def expression(self):
        return self.dice.choice(FORMS).format(f"({self.term()})", f"({self.term()})")

    def shape_of(self, image):
        width, height, depth = (math.ceil(extent * image["Scale"]) for extent in self.size)
        extents = {"z": depth if self.dimensions == 3 else self.size[2], "y": height, "x": width}
        cells = [extent for axis, extent in extents.items() if axis in image.get("Axes", "xyz")]
        is_planar = image.get("Layout") == "planar"
        return (image["Channels"], *cells) if is_planar else (*cells, image["Channels"])
