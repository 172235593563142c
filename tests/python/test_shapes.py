import cv2
import numpy as np
import pytest
from scipy import ndimage
from test_calls import RANDOM, bytes_of, load

import stenciltune


def stencil_of(inputs, outputs, **more):
    return load({"Stencil": {"Inputs": inputs, "Outputs": outputs, **more}})


def image(name, element, **more):
    return {"Name": name, "Type": element, **more}


@pytest.mark.parametrize("shape", [(16, 32), (37, 53), (3, 4), (21, 34, 3)])
def test_pyramids_equal_those_of_opencv(gpu, shape):
    source = bytes_of(*shape)
    channels = shape[2] if len(shape) == 3 else 1
    for name, peer in [("pyramid_down", cv2.pyrDown), ("pyramid_up", cv2.pyrUp)]:
        result = load(name)(gpu.upload(source), channels=channels)
        np.testing.assert_array_equal(gpu.download(result), peer(source))


def test_demosaics_a_ramp_of_each_colour_exactly(gpu):
    y, x = np.mgrid[:12, :15]
    rgb = np.dstack([3 * x + y, 200 - 2 * y + x, 40 + 5 * y]).astype(np.uint8)
    raw = np.take_along_axis(rgb, (x % 2 + y % 2)[..., None], axis=2)[..., 0]
    result = gpu.download(load("demosaic")(gpu.upload(np.ascontiguousarray(raw))))
    np.testing.assert_array_equal(result[2:-2, 2:-2], rgb[2:-2, 2:-2])


def test_takes_planar_channels_a_profile_and_a_table_of_any_length(gpu):
    shade = stencil_of(
        [image("bands", "float", Layout="planar"), image("gain", "float", Axes="y", Channels=1)],
        [
            image(
                "dst",
                "float",
                Layout="planar",
                Expression="bands(1, 0) * gain(0, 0) + bias[channel]",
            )
        ],
        Tables=[image("bias", "float", Length=64)],
    )
    bands, gain, bias = (RANDOM.random(shape, np.float32) for shape in [(5, 8, 9), 6, 4])
    result = shade(
        gpu.upload(bands)[:, 1:7] if gpu.name != "jax" else gpu.upload(bands[:, 1:7]),
        gpu.upload(gain),
        gpu.upload(bias),
    )
    shifted = ndimage.shift(bands[:, 1:7], (0, 0, -1), order=0, mode="nearest")
    expected = shifted * gain[:, None] + bias[[0, 1, 2, 3, 3], None, None]
    np.testing.assert_array_equal(gpu.download(result), expected)


def test_returns_a_reduction_for_each_step_from_the_first_given(gpu):
    grow = stencil_of(
        [image("mask", "bool")],
        [image("next", "bool", Feeds="mask", Expression="max(window(mask, 3, 1))")],
        Reductions=[{"Name": "area", "Op": "sum", "Expression": "mask(0, 0) * step"}],
    )
    mask = np.zeros((2, 9), bool)
    mask[0, 4] = True
    grown, area = grow(gpu.upload(mask), steps=3, first_step=10)
    assert gpu.download(area).tolist() == [10, 3 * 11, 5 * 12]
    np.testing.assert_array_equal(gpu.download(grown), ndimage.maximum_filter(mask, (1, 7)))


def test_needs_a_size_where_no_input_shows_it(gpu):
    enlarge = stencil_of(
        [image("a", "uint8", Scale=0.5)], [image("b", "uint8", Expression="a(0, 0)")]
    )
    small = bytes_of(2, 3)
    with pytest.raises(stenciltune.BadInputError, match="give size= or out="):
        enlarge(gpu.upload(small))
    expected = small.repeat(2, 0).repeat(2, 1)[:3, :5]
    np.testing.assert_array_equal(gpu.download(enlarge(gpu.upload(small), size=(5, 3))), expected)
    with pytest.raises(
        stenciltune.BadInputError, match="'a' is 3x2, but must be 4x2 in a job of 7x3"
    ):
        enlarge(gpu.upload(small), size=(7, 3))


def test_names_an_image_with_the_wrong_layout(gpu):
    grey = stencil_of(
        [image("rgb", "uint8", Channels=3, Layout="planar")],
        [image("b", "uint8", Expression="rgb[1](0, 0)")],
    )
    assert grey.shape("rgb", "5x4").array_shape == (3, 4, 5)
    with pytest.raises(
        stenciltune.BadInputError, match=r"'rgb' has shape \(4, 5, 3\); expected channel, .* 3 ch"
    ):
        grey(gpu.upload(bytes_of(4, 5, 3)))
