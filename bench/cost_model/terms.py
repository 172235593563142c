"""Random expressions of the kinds that users write."""

import itertools
import random
from typing import Any


class Writer:
    """Writes expressions of one type of value."""

    def __init__(self, dice: random.Random, dimensions: int, is_real: bool, is_light: bool) -> None:
        self.dice, self.dimensions = dice, dimensions
        self.is_real, self.is_light = is_real, is_light

    def radius(self, most: int, most_in_3d: int) -> int:
        most = most if self.dimensions == 2 else most_in_3d
        most = min(most, 2) if self.is_light else most
        return min(self.dice.randint(1, most), self.dice.randint(1, most + most // 2))

    def weights(self, side: int, dimensions: int) -> Any:
        if dimensions > 0:
            return [self.weights(side, dimensions - 1) for _ in range(side)]
        return (
            round(self.dice.uniform(0.1, 1) / side, 3) if self.is_real else self.dice.randint(1, 4)
        )

    def box(self, image: str, radius: int) -> list[str]:
        offsets = itertools.product(range(-radius, radius + 1), repeat=self.dimensions)
        return [f"{image}{offset[::-1]}" for offset in offsets]

    def arms(self, image: str, distance: int) -> list[str]:
        return [
            f"{image}{tuple(way * (i == axis) for i in range(self.dimensions))}"
            for axis in range(self.dimensions)
            for way in (-distance, distance)
        ]

    def own(self, image: str) -> str:
        return self.box(image, 0)[0]

    def window(self, image: str, radius: int) -> str:
        return f"window({image}{f', {2 * radius + 1}' * self.dimensions})"

    def scaled(self, text: str) -> str:
        return f"({text}) * 0.13" if self.is_real else f"(({text}) >> {self.dice.randint(2, 5)})"

    def dense(self, image: str) -> str:
        weights = self.weights(2 * self.radius(6, 2) + 1, self.dimensions)
        return self.scaled(f"correlate({image}, {weights})")

    def separable(self, image: str) -> str:
        taps = self.weights(2 * self.radius(12, 4) + 1, 1)
        return self.scaled(f"separable({image}{f', {taps}' * self.dimensions})")

    def star(self, image: str) -> str:
        shells = [
            f"{self.weights(4, 0)} * ({' + '.join(self.arms(image, distance))})"
            for distance in range(1, self.radius(5, 8) + 1)
        ]
        return self.scaled(" + ".join([self.own(image), *shells]))

    def cross(self, image: str) -> str:
        return self.scaled(" + ".join([self.own(image), *self.arms(image, 1)]))

    def weighted_star(self, image: str) -> str:
        radius = self.radius(4, 8)

        def table(axes: int, off_centre: int) -> Any:
            if axes == 0:
                return self.weights(8, 0) if off_centre <= 1 else 0
            return [table(axes - 1, off_centre + (i != 0)) for i in range(-radius, radius + 1)]

        return self.scaled(f"correlate({image}, {table(self.dimensions, 0)})")

    def statistic(self, image: str) -> str:
        name = self.dice.choice(["min", "max", "sum"])
        text = f"{name}({self.window(image, self.radius(5, 2))})"
        return self.scaled(text) if name == "sum" else text

    def median(self, image: str) -> str:
        if self.dimensions == 3:
            return f"median({self.own(image)}, {', '.join(self.arms(image, 1))})"
        return f"median({self.window(image, 1 if self.is_light else self.radius(2, 1))})"

    def gradient(self, image: str) -> str:
        reads = self.arms(image, 1)
        slopes = [f"({a} - {b})" for a, b in zip(reads[::2], reads[1::2], strict=True)]
        if self.dice.random() < 0.5:
            return " + ".join(f"abs{slope}" for slope in slopes)
        return f"sqrt({' + '.join(f'{slope} ** 2' for slope in slopes)} + 1)"

    def count(self, image: str) -> str:
        cells = self.window(image, self.radius(3, 1))
        return f"sum((3 if v > {self.own(image)} else v < 2) for v in {cells})"

    def flux(self, image: str) -> str:
        cells = ", ".join(self.arms(image, 1))
        return f"sum(v / (v + {self.own(image)} + 1) for v in [{cells}]) * 0.3"

    def similarity(self, image: str) -> str:
        cells = self.window(image, self.radius(4, 1))
        return f"sum(v * exp(-0.1 * (v - {self.own(image)}) ** 2) for v in {cells}) * 0.1"

    def patches(self, image: str) -> str:
        if self.dimensions == 3:
            return self.similarity(image)
        reach = self.dice.randint(1, 4)
        shifts = f"for q in range(-{reach}, {reach + 1}) for p in range(-2, 3)"
        miss = f"abs({image}(i + p, j + q) - {image}(i, j)) for j in (-1, 0, 1) for i in (-1, 0, 1)"
        return f"sum({image}(p, q) / (1 + sum({miss})) {shifts})"

    def wide(self, image: str) -> str:
        most = 80 if self.dimensions == 2 else 14
        radius = round(3 * (most / 3) ** self.dice.random())
        small = min(radius, 12 if self.dimensions == 2 else 2)
        offsets = "".join(f" for {i} in range(-{radius}, {radius + 1})" for i in "ji")
        disk = f"{image}(i, j{', 0' * (self.dimensions - 2)}){offsets} if i*i + j*j <= {radius}**2"
        taps = f"separable({image}{f', {self.weights(2 * radius + 1, 1)}' * self.dimensions})"
        choices = [taps, taps, f"max({self.window(image, radius)})"]
        choices += [f"median({self.window(image, min(radius, 2 * small))})"]
        choices += [self.dice.choice([f"min({disk})", f"correlate({image}, {self.slopes(small)})"])]
        if not self.is_real:
            box = self.window(image, radius)
            choices += [f"sum({box}) // 77", f"sum({box}) >> 6", f"sum(v * v for v in {box}) >> 9"]
        return self.dice.choice(choices)

    def slopes(self, radius: int) -> str:
        """Weights that mostly differ, in few words."""
        text = "(1 + (i * 7 + j * 3) % 11)" + " / 64" * self.is_real
        for name in "ijk"[: self.dimensions]:
            text = f"[{text} for {name} in range({2 * radius + 1})]"
        return text

    def term(self, image: str) -> str:
        kinds = [self.dense, self.separable, self.star, self.weighted_star, self.cross]
        kinds += [self.statistic, self.gradient, self.count, self.median, self.flux]
        odds = [3, 3, 2, 2, 5 if self.is_light else 1, 1 if self.is_real else 3, 1, 1, 0.7, 0.8]
        if self.dimensions == 3:
            odds[2] = odds[3] = 4
        if not self.is_light:
            kinds, odds = [*kinds, self.similarity, self.patches], [*odds, 0.7, 0.7]
        return self.dice.choices(kinds, odds)[0](image)

    def expression(self, main: str, others: list[str]) -> str:
        """A term of `main`, combined with the cells or terms of the others."""
        text = self.term(main)
        for other in others:
            part = self.term(other) if self.dice.random() < 0.3 else self.own(other)
            forms = ["({}) + ({})", "({}) - ({})", "max({}, {})"]
            forms += ["({}) * ({})"] * 2 if self.is_real else []
            text = self.dice.choice(forms).format(text, part)
        return text
