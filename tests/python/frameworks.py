"""Stencils that the tests of PyTorch and of JAX share."""
# ruff: noqa: F821

import stenciltune


@stenciltune.define(Border="reflect")
def sharpen(src, *, gain=0.5):
    soft = separable(src, [0.25, 0.5, 0.25], [0.25, 0.5, 0.25])
    return src(0, 0) + gain * tanh(src(0, 0) - soft(1, 0))


def heat(element="float", **more):
    """It has a reduction and uses `step`, so that no two images of a batch are alike to it."""
    image = {"Type": element, **more}
    expression = "u(0, 0) + rate * (u(1, 0) * u(0, -1) - u(0, 0)) + 0.01 * step"
    return stenciltune.stencil(
        {
            "Stencil": {
                "Inputs": [{"Name": "u", **image}],
                "Arguments": [{"Name": "rate", "Type": element, "Value": 0.2}],
                "Outputs": [{"Name": "next", "Feeds": "u", "Expression": expression, **image}],
                "Reductions": [{"Name": "energy", "Op": "sum", "Expression": "u(0, 0) ** 2"}],
            }
        }
    )


def filter_of(expression, element="float", image=None, **section):
    inputs = [{"Name": "src", "Type": element, **(image or {})}]
    outputs = [{"Name": "dst", "Type": element, "Expression": expression, **(image or {})}]
    return stenciltune.stencil({"Stencil": {"Inputs": inputs, "Outputs": outputs, **section}})
