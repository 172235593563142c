"""Batches, views and the quick way of a repeated call."""

import sys

import numpy as np
import pytest
from scipy import ndimage
from test_calls import BINOMIAL, RANDOM, blurred, bytes_of, load
from test_shapes import image, stencil_of

import stenciltune


def each_blurred(images, channel_axes=0):
    before = images.ndim - 2 - channel_axes
    return blurred(images, BINOMIAL.reshape((1,) * before + (3, 3) + (1,) * channel_axes))


@pytest.mark.parametrize(
    ("shape", "channels", "channel_axes"),
    [
        ((2, 3, 5, 16), None, 0),
        ((2, 1, 3, 5, 16), None, 0),
        ((2, 5, 16, 3), None, 1),
        ((2, 2, 5, 16, 3), None, 1),
        ((2, 5, 16, 3), 1, 0),
        ((2, 5, 16, 1), 1, 1),
        ((2, 3, 5, 16), 16, 1),
    ],
)
def test_leading_axes_are_a_batch(gpu, shape, channels, channel_axes):
    images = bytes_of(*shape)
    result = load("gaussian3")(gpu.upload(images), channels=channels)
    np.testing.assert_array_equal(gpu.download(result), each_blurred(images, channel_axes))


def test_takes_any_view_twice(strided):
    space, blur, whole = sys.modules[strided.name], load("gaussian3"), bytes_of(3, 2, 6, 16)
    for view in [
        lambda _, a: a[..., ::-1],
        lambda _, a: a[:, :, ::-1],
        lambda _, a: a[::2, :, 1:5, ::2],
        lambda _, a: a[:, :1, 1:5],
        lambda library, a: library.moveaxis(a, 2, 3),
        lambda library, a: library.moveaxis(a, 0, 1),
        lambda library, a: library.broadcast_to(a[0, 0, 0], (2, 5, 16)),
    ]:
        for images in (whole, 255 - whole):
            result = blur(view(space, strided.upload(images)))
            np.testing.assert_array_equal(strided.download(result), each_blurred(view(np, images)))


def test_writes_any_view_and_keeps_its_margin(strided):
    shift = stencil_of(
        [image("a", "uint8")], [image("b", "uint8", Expression="a(1, 0)")], Border="interior"
    )
    for region in (np.s_[::-1, ::2], np.s_[:, :8]):
        for source, canvas in zip(bytes_of(2, 4, 8), bytes_of(2, 4, 16), strict=True):
            target = strided.upload(canvas)
            shift(strided.upload(source), out=target[region])
            canvas[region][:, :-1] = source[:, 1:]
            np.testing.assert_array_equal(strided.download(target), canvas)
    broadcast = sys.modules[strided.name].broadcast_to(target[0, :8], (4, 8))
    with pytest.raises(stenciltune.BadInputError, match=r"is broadcast|read-only"):
        shift(strided.upload(source), out=broadcast)


def test_a_repeated_call_takes_new_arguments_and_scratch(strided):
    convolve, opening = load("conv3"), load("opening5")
    scratch = strided.upload(np.zeros(opening.scratch_bytes((16, 6)), np.uint8))
    for _ in range(2):
        floats, weights = RANDOM.random((6, 16), np.float32), RANDOM.random((3, 3), np.float32)
        result = strided.download(convolve(strided.upload(floats), arguments={"w": weights}))
        np.testing.assert_allclose(result, ndimage.correlate(floats, weights, mode="nearest"), 1e-6)
        source = bytes_of(6, 16)
        for spare in (None, scratch):
            result = strided.download(opening(strided.upload(source), scratch=spare))
            np.testing.assert_array_equal(result, ndimage.grey_opening(source, 5, mode="nearest"))


def test_an_empty_batch_gives_empty_images_and_reductions_of_nothing(strided):
    totals = [{"Name": op + "_", "Op": op, "Expression": "a(0, 0)"} for op in ("sum", "max")]
    halve = stencil_of(
        [image("a", "float")],
        [image("b", "float", Scale=0.5, Expression="a(0, 0)")],
        Reductions=totals,
    )
    small, total, most = map(strided.download, halve(strided.upload(np.ones((0, 3, 9, 8), "f4"))))
    assert (small.shape, total.tolist(), most.tolist()) == ((0, 3, 5, 4), [0], [-np.inf])
    with pytest.raises(stenciltune.BadInputError, match="the input 'a' is"):
        halve(strided.upload(np.ones((0, 8), "f4")), size=(8, 9))


def test_a_3d_stencil_runs_once_for_each_volume(gpu):
    deeper = stencil_of(
        [image("a", "uint8")],
        [image("b", "uint8", Expression="a(0, 0, 1)")],
        Reductions=[{"Name": "total", "Op": "sum", "Expression": "a(0, 0, 0)"}],
    )
    volumes = bytes_of(2, 3, 4, 8)
    if gpu.name == "mock":
        pytest.skip("it cannot stack")
    moved, totals = map(gpu.download, deeper(gpu.upload(volumes)))
    np.testing.assert_array_equal(moved, volumes[:, [1, 2, 2]])
    np.testing.assert_array_equal(totals, volumes.sum((1, 2, 3))[:, None])


def test_planar_channels_may_follow_a_batch(strided):
    planar = {"Channels": 3, "Layout": "planar"}
    swap = stencil_of(
        [image("rgb", "uint8", **planar)],
        [image("bgr", "uint8", Expression="rgb[2 - channel](0, 0)", **planar)],
    )
    for shape, axis in [((2, 3, 4, 8), 1), ((3, 2, 4, 8), 0), ((1, 3, 3, 4, 8), 2)]:
        images = bytes_of(*shape)
        result = strided.download(swap(strided.upload(images)))
        np.testing.assert_array_equal(result, np.flip(images, axis))
    with pytest.warns(UserWarning, match=r"is read as \(channel, image, y, x\)"):
        swap(strided.upload(bytes_of(3, 3, 4, 8)))


def test_numpy_arrays_may_be_swapped_or_misaligned():
    convolve, floats = load("conv3"), RANDOM.random((6, 16), np.float32)
    misaligned = np.frombuffer(b"\0" + floats.tobytes(), np.float32, offset=1).reshape(6, 16)
    for odd in (floats.astype(">f4"), misaligned):
        np.testing.assert_array_equal(convolve(odd), convolve(floats))


def test_names_batches_that_differ():
    first, second = np.ones((2, 3, 8, 8), "f4"), np.ones((3, 2, 8, 8), "f4")
    with pytest.raises(stenciltune.BadInputError, match=r"'q' is a batch of \(3, 2\), but"):
        load("ssim")(first, second)
