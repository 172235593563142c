"""Stencils such as users write, which are in neither the catalogue nor the cost model's fit."""

from typing import Any

HD, UHD, SQUARE = "1920x1080", "3840x2160", "4096x4096"
LAPLACE = "[[0, 1, 0], [1, -4, 1], [0, 1, 0]]"
AXES = "[(1, 0, 0), (0, 1, 0), (0, 0, 1)]"
RING = "[(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)]"
UNSEEN: dict[str, dict[str, Any]] = {}


def listed(expressions: dict[str, str]) -> list[dict[str, str]]:
    return [{"Name": name, "Expression": text} for name, text in expressions.items()]


def add(name: str, size: str, types: str, inputs: str, *outputs: str, **more: Any) -> None:
    """`types` is that of all images, or "in>out". With `Steps`, outputs feed the inputs in turn."""
    names = inputs.split()
    stencil = {
        "Inputs": [{"Name": image, "Type": types.split(">")[0]} for image in names],
        "Outputs": [
            {"Name": f"out{i}", "Type": types.split(">")[-1], "Expression": text}
            | ({"Feeds": names[i]} if "Steps" in more else {})
            for i, text in enumerate(outputs)
        ],
        "Sizes": [size],
    }
    more |= {key: listed(more[key]) for key in ("Let", "Stages") if key in more}
    UNSEEN[name] = {"General": {"BenchmarkName": name}, "Stencil": stencil | more}


def bell(radius: int, sigma: float) -> str:
    return (
        f"[2.71828 ** (-i * i / {2 * sigma**2}) / {2.5066 * sigma} "
        f"for i in range(-{radius}, {radius + 1})]"
    )


def second_differences(image: str, weights: list[float]) -> str:
    arms = f"{image}(r * a[0], r * a[1], r * a[2]) + {image}(-r * a[0], -r * a[1], -r * a[2])"
    return (
        f"{3 * weights[0]} * {image}(0, 0, 0) + "
        f"sum({weights}[r] * sum({arms} for a in {AXES}) for r in range(1, {len(weights)}))"
    )


# fmt: off
add("scharr", UHD, "uint8", "a", "(abs(gx) + abs(gy)) >> 4",
    Let={"gx": "separable(a, [-1, 0, 1], [3, 10, 3])",
         "gy": "separable(a, [3, 10, 3], [-1, 0, 1])"})
add("binary_pattern", HD, "uint8", "a",
    f"sum((a({RING}[k][0], {RING}[k][1]) >= a(0, 0)) << k for k in range(8))")
add("census5", UHD, "uint8>int32", "a",
    "sum((a(k % 5 - 2, k // 5 - 2) < a(0, 0)) << k for k in range(25) if k != 12)",
    ComputeType="float")
add("emboss_rgb", "4001x3001", "uint8", "a",
    "correlate(a, [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]) + 128", Channels=3)
add("hot_pixels", "6000x4000", "uint16", "a", "m if abs(a(0, 0) - m) > 400 else a(0, 0)",
    Let={"m": "median(a(0, 0), a(-2, 0), a(2, 0), a(0, -2), a(0, 2))"}, Border="reflect101")
add("disk_gradient", SQUARE, "uint16", "a", "max(disk) - min(disk)",
    Let={"disk": "[a(i, j) for j in range(-3, 4) for i in range(-3, 4) if i * i + j * j <= 10]"})
add("sauvola9", UHD, "uint8", "a", "255 * (a(0, 0) > mean * (0.8 + 0.2 / 128 * deviation))",
    Let={"mean": "sum(window(a, 9, 9)) * (1 / 81)",
         "deviation": "sqrt(max(0.0, sum(v * v for v in window(a, 9, 9)) * (1 / 81) - mean ** 2))"})
add("top_hat7", SQUARE, "uint8", "a", "a(0, 0) - max(window(low, 7, 7))",
    Stages={"low": "min(window(a, 7, 7))"})
add("block_match", HD, "uint8>uint16", "left right", "sum(window(miss, 7, 7))",
    Stages={"miss": "abs(left(0, 0) - right(-5, 0))"})
add("brians_brain", "2048x2048", "uint8", "a",
    "2 if a(0, 0) == 1 else a(0, 0) == 0 and sum(v == 1 for v in window(a, 3, 3)) == 2",
    Border="wrap", Steps=48)
add("sandpile", "1024x1024", "int32", "a",
    "(a(0, 0) & 3) + (a(-1, 0) >> 2) + (a(1, 0) >> 2) + (a(0, -1) >> 2) + (a(0, 1) >> 2)",
    Border="constant", Steps=192)
add("nonlocal_means", HD, "float", "a",
    "sum(w[k] * a(k % 7 - 3, k // 7 - 3) for k in range(49)) / sum(w)",
    Let={"w": "[exp(-4 * sum((a(p + i, q + j) - a(i, j)) ** 2 for j in (-1, 0, 1) "
              "for i in (-1, 0, 1))) for q in range(-3, 4) for p in range(-3, 4)]"})
add("gabor11", SQUARE, "float", "a", "correlate(a, w)", Border="reflect",
    Constants={"w": "[[2.71828 ** (-(i * i + j * j) / 18) * (1 - (i + 2 * j) % 5 / 2.2) "
                    "for i in range(-5, 6)] for j in range(-5, 6)]"})
add("hillshade", "7201x3601", "float>uint8", "h",
    "255 * max(0.0, 0.7 - 0.5 * p + 0.5 * q) / sqrt(1 + p * p + q * q)",
    Let={"p": "separable(h, [-1, 0, 1], [1, 2, 1]) * 0.125",
         "q": "separable(h, [1, 2, 1], [-1, 0, 1]) * 0.125"})
add("two_gaussians", UHD, "half", "a", "separable(a, fine, fine) - separable(a, wide, wide)",
    Constants={"fine": bell(3, 1), "wide": bell(6, 2)})
add("lucas_kanade", UHD, "float", "a b",
    "(xy * yt - yy * xt) / det", "(xy * xt - xx * yt) / det",
    Stages={"gx": "0.5 * (a(1, 0) - a(-1, 0))", "gy": "0.5 * (a(0, 1) - a(0, -1))",
            "gt": "b(0, 0) - a(0, 0)"}
    | {f"p{p}{q}": f"g{p}(0, 0) * g{q}(0, 0)" for p, q in ("xx", "xy", "yy", "xt", "yt")},
    Let={n: f"separable(p{n}, [1] * 5, [1] * 5)" for n in ("xx", "xy", "yy", "xt", "yt")}
    | {"det": "xx * yy - xy * xy + 0.001"})
add("perona_malik", SQUARE, "float", "u", "u(0, 0) + 0.2 * sum(d / (1 + 25 * d * d) for d in ds)",
    Let={"ds": "[v - u(0, 0) for v in (u(-1, 0), u(1, 0), u(0, -1), u(0, 1))]"}, Steps=24)
add("gray_scott", "2048x2048", "float", "u v",
    f"u(0, 0) + 0.16 * correlate(u, {LAPLACE}) - 0.1 * r + 0.035 * (1 - u(0, 0))",
    f"v(0, 0) + 0.08 * correlate(v, {LAPLACE}) + 0.1 * r - 0.1 * v(0, 0)",
    Let={"r": "u(0, 0) * v(0, 0) ** 2"}, Border="wrap", Steps=48)
add("cahn_hilliard", SQUARE, "double", "c", f"c(0, 0) + 0.005 * correlate(mu, {LAPLACE})",
    Stages={"mu": f"c(0, 0) ** 3 - c(0, 0) - 0.5 * correlate(c, {LAPLACE})"},
    Border="wrap", Steps=24)
add("maxwell2d", SQUARE, "float", "ez hx hy",
    "ez(0, 0) + 0.5 * (ny(0, 0) - ny(-1, 0) - nx(0, 0) + nx(0, -1))", "nx(0, 0)", "ny(0, 0)",
    Stages={"nx": "hx(0, 0) - 0.5 * (ez(0, 1) - ez(0, 0))",
            "ny": "hy(0, 0) + 0.5 * (ez(1, 0) - ez(0, 0))"}, Border="constant", Steps=24)
add("small_plate", "384x384", "double", "t",
    "correlate(t, [[0.05, 0.2, 0.05], [0.2, 0, 0.2], [0.05, 0.2, 0.05]])",
    Border="interior", Steps=480)
add("wave6", "512x512x512", "float", "u old speed",
    "2 * u(0, 0, 0) - old(0, 0, 0) + 0.05 * speed(0, 0, 0) * lap", "u(0, 0, 0)",
    Let={"lap": second_differences("u", [-49 / 18, 1.5, -0.15, 1 / 90])},
    Border="constant", Steps=12)
add("laplacian12", "384x384x384", "float", "u",
    second_differences("u", [-2.9828, 1.7143, -0.26786, 0.05291, -0.00893, 0.00104, -0.00006]),
    Border="wrap")
add("poisson19", "256x256x256", "double", "u f",
    "correlate(u, [[[(0, 2, 1, 0)[abs(i) + abs(j) + abs(k)] / 24 for i in (-1, 0, 1)] "
    "for j in (-1, 0, 1)] for k in (-1, 0, 1)]) - 0.25 * f(0, 0, 0)", Border="interior", Steps=24)
add("allen_cahn", "384x384x384", "float", "p",
    f"p(0, 0, 0) + 0.1 * ({second_differences('p', [-2, 1])} + p(0, 0, 0) - p(0, 0, 0) ** 3)",
    Steps=24)
add("porous_flow", "320x320x320", "float", "p k",
    "p(0, 0, 0) + 0.02 * sum((k(0, 0, 0) + k(s * a[0], s * a[1], s * a[2])) "
    f"* (p(s * a[0], s * a[1], s * a[2]) - p(0, 0, 0)) for a in {AXES} for s in (-1, 1))", Steps=24)
add("curl", "256x256x256", "double", "u v w",
    "w(0, 1, 0) - w(0, -1, 0) - v(0, 0, 1) + v(0, 0, -1)",
    "u(0, 0, 1) - u(0, 0, -1) - w(1, 0, 0) + w(-1, 0, 0)",
    "v(1, 0, 0) - v(-1, 0, 0) - u(0, 1, 0) + u(0, -1, 0)", Border="wrap")
add("ct_edges", "512x512x300", "int16", "a",
    "(abs(separable(a, d, s, s)) + abs(separable(a, s, d, s)) + abs(separable(a, s, s, d))) >> 5",
    Constants={"d": [-1, 0, 1], "s": [1, 2, 1]})
add("mask_closing", "512x512x256", "uint8", "a", "min(window(grown, 3, 3, 3))",
    Stages={"grown": "max(window(a, 3, 3, 3))"})
add("smooth_volume", "400x400x400", "float", "a", "separable(a, g, g, g)",
    Constants={"g": bell(2, 1)}, Border="reflect")
add("kuwahara5", UHD, "uint8", "a",
    "(min((9 * s2(i, j) - s1(i, j) ** 2) * 4096 + s1(i, j) for i in (-1, 1) for j in (-1, 1)) "
    "& 4095) // 9",
    Stages={"s1": "sum(window(a, 3, 3))", "s2": "sum(v * v for v in window(a, 3, 3))"})
add("frangi", SQUARE, "float", "a",
    "exp(-2 * (small / big) ** 2) * (1 - exp(-8 * (small ** 2 + big ** 2))) if big < 0 else 0.0",
    Let={"xx": "a(-1, 0) - 2 * a(0, 0) + a(1, 0)", "yy": "a(0, -1) - 2 * a(0, 0) + a(0, 1)",
         "xy": "0.25 * (a(1, 1) - a(-1, 1) - a(1, -1) + a(-1, -1))",
         "root": "sqrt((xx - yy) ** 2 + 4 * xy * xy)",
         "small": "0.5 * (xx + yy + root)", "big": "0.5 * (xx + yy - root)"}, Border="reflect")
add("soften_rgba", "2560x1440", "uint8", "a",
    "(separable(a, [1, 6, 15, 20, 15, 6, 1], [1, 6, 15, 20, 15, 6, 1]) + 2048) >> 12", Channels=4)
add("local_peaks", "5472x3648", "float>uint8", "a",
    "a(0, 0) > 0.9 and a(0, 0) == max(window(a, 5, 5))", Border="constant")
add("grassfire", "2048x2048", "uint16", "d",
    f"min([d(0, 0)] + [d(i, j) + 3 + abs(i * j) for i, j in {RING}])", Steps=48)
add("burgers", "3072x3072", "double", "u v",
    *(f"{q}(0, 0) - 0.1 * (u(0, 0) * ({q}(0, 0) - {q}(-1, 0)) + v(0, 0) * ({q}(0, 0) - {q}(0, -1)))"
      f" + 0.05 * correlate({q}, {LAPLACE})" for q in "uv"), Border="wrap", Steps=24)
add("drum", "1536x1536", "float", "u old",
    f"1.999 * u(0, 0) - 0.999 * old(0, 0) + 0.25 * correlate(u, {LAPLACE})", "u(0, 0)",
    Border="constant", Steps=96)
add("upwind3d", "384x256x256", "float", "c u v w",
    "c(0, 0, 0) - 0.1 * sum(s * (c(0, 0, 0) - c(-i, -j, -k) if s > 0 else c(i, j, k) - c(0, 0, 0)) "
    "for s, i, j, k in [(u(0, 0, 0), 1, 0, 0), (v(0, 0, 0), 0, 1, 0), (w(0, 0, 0), 0, 0, 1)])",
    Border="wrap", Steps=12)
add("divergence", "448x448x192", "float", "u v w",
    "u(1, 0, 0) - u(0, 0, 0) + v(0, 1, 0) - v(0, 0, 0) + w(0, 0, 1) - w(0, 0, 0)",
    Border="constant")
add("mri_median", "320x320x224", "uint16", "a",
    f"median([a(0, 0, 0)] + [a(s * i, s * j, s * k) for i, j, k in {AXES} for s in (-1, 1)])")
# fmt: on
