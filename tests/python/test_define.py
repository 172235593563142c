# ruff: noqa: F821
import copy
import inspect
import json
import math
import pickle
import subprocess

import numpy as np
import pytest
from scipy import ndimage

import stenciltune

TAPS = np.array([1, 2, 1])


@stenciltune.define(Border="reflect", images={"out": {"Type": "int16"}})
def edges(src, *, gain=2):
    """A stage, and a value that is assigned twice."""
    soft = separable(src, TAPS, TAPS) >> 4
    slope = soft(1, 0) - soft
    slope *= gain
    return slope + sum(soft(0, slope) for slope in [-1, 1])


@stenciltune.define
def polar(a, b):
    x, y = a(0, 0) + x, b(0, 0)
    x, y = y, x
    return math.sqrt(x * x + y * y), x - y


def test_a_function_gives_what_its_filters_give(gpu):
    image = np.random.default_rng(0).integers(0, 256, (9, 13), dtype=np.uint8)
    soft = ndimage.correlate(image.astype(int), np.outer(TAPS, TAPS), mode="reflect") >> 4
    wide = np.pad(soft, 1, "symmetric")
    for gain, keywords in [(2, {}), (-3, {"gain": -3})]:
        expected = gain * (wide[1:-1, 2:] - soft) + wide[:-2, 1:-1] + wide[2:, 1:-1]
        np.testing.assert_array_equal(gpu.download(edges(gpu.upload(image), **keywords)), expected)


def test_types_come_from_the_arrays_and_assignments_keep_their_order(gpu):
    for element in (np.float32, np.float64):
        a, b = np.full((2, 5), 3, element), np.full((2, 5), 4, element)
        length, difference = map(gpu.download, polar(gpu.upload(a), gpu.upload(b)))
        assert length.dtype == element
        np.testing.assert_allclose(length, np.hypot(a + np.arange(5), b), rtol=1e-6)
        np.testing.assert_array_equal(difference, b - a - np.arange(5))


def test_an_image_or_a_channel_with_no_offsets_is_read_at_the_cell():
    @stenciltune.define(Channels=3)
    def mixed(a, b):
        return a * b[1] + sum(image(1, 0) for image in (a, b))

    a, b = np.random.default_rng(0).integers(0, 9, (2, 4, 5, 3), np.int32)
    expected = a * b[..., 1:2] + (a + b)[:, [1, 2, 3, 4, 4]]
    np.testing.assert_array_equal(mixed(a, b), expected)


def test_a_loop_unpacks_offsets_images_and_values():
    @stenciltune.define
    def mixed(a, b):
        return sum(w * image(dx, dy) for image, (dx, dy), w in [(a, (1, 0), b), (b, (0, -1), 2)])

    a, b = np.random.default_rng(0).integers(0, 9, (2, 4, 5), np.int32)
    np.testing.assert_array_equal(mixed(a, b), b * a[:, [1, 2, 3, 4, 4]] + 2 * b[[0, 0, 1, 2]])


def test_a_loop_takes_a_stage_and_reads_its_images_at_their_own_cell():
    @stenciltune.define
    def slopes(a, b):
        d = a - b
        return sum(w * (image(1, 0) - image) for image, w in [(d, 2), (b, 3)])

    a, b = np.random.default_rng(0).integers(0, 9, (2, 4, 5), np.int32)
    mix = 2 * (a - b) + 3 * b
    np.testing.assert_array_equal(slopes(a, b), mix[:, [1, 2, 3, 4, 4]] - mix)


def test_its_config_serves_the_command(command, tmp_path):
    file = tmp_path / "edges.json"
    file.write_text(edges.config(np.uint8))
    query = [*command, "query", file, "--size", "64x64", "--gpu", "H100", "--json"]
    printed = json.loads(subprocess.run(query, check=True, capture_output=True).stdout)
    assert (
        printed["configuration"] == edges.stencil("uint8").best("64x64", gpu="H100").configuration
    )


def test_its_config_is_text_for_the_types_of_the_latest_call():
    def types(text):
        return [image["Type"] for image in json.loads(text)["Stencil"]["Inputs"]]

    fresh = stenciltune.define(polar.__wrapped__)
    assert types(fresh.config) == ["float32", "float32"]
    fresh(np.ones((2, 2)), np.ones((2, 2), np.float32))
    assert types(fresh.config) == ["float64", "float32"]
    assert stenciltune.stencil(fresh.config).description == fresh.stencil().description


def misspelt(src):
    near = src(1, 0)
    return near + scr(0, 0)


def shifts_a_float(src):
    near = src(1, 0)
    far = near >> 1
    return far


def calls_numpy(src):
    near = src(1, 0)
    return np.sqrt(near)


def loops(src):
    total = 0
    for dx in range(3):
        total += src(dx, 0)
    return total


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (misspelt, "did you mean 'src'"),
        (shifts_a_float, "need integers"),
        (calls_numpy, "cannot use np.sqrt"),
        (loops, "only assignments"),
    ],
)
def test_an_error_points_at_the_users_line(function, cause):
    line = inspect.getsourcelines(function)[1] + 2
    with pytest.raises(stenciltune.BadInputError, match=f"test_define.py:{line}: .*{cause}"):
        stenciltune.define(function).stencil("float32")


def test_an_unknown_image_is_named():
    with pytest.raises(stenciltune.BadInputError, match="has no image 'dst', only src, out"):
        stenciltune.define(images={"dst": {}})(misspelt)


def test_stencils_pickle_and_copy_with_their_settings(tmp_path, monkeypatch):
    (tmp_path / "edges.json").write_text(edges.config("uint8"))
    monkeypatch.chdir(tmp_path)
    original = stenciltune.stencil("edges.json").with_settings(tile_size_y=3)
    monkeypatch.chdir("/")
    for twin in (pickle.loads(pickle.dumps(original)), copy.deepcopy(original)):
        assert twin.description == original.description
        assert twin.best("64x64", gpu="H100").configuration["tile_size_y"] == 3
    assert pickle.loads(pickle.dumps(edges)) is edges
