import functools
import inspect
import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
import scipy.ndimage
from conftest import HAS_GPU, ON_MOCK, arrays_of
from random_filters import count_agreeing

import stenciltune
from stenciltune import _arrays, ndimage
from stenciltune.ndimage import _plan

IMAGE = np.random.default_rng(0).integers(0, 256, (21, 40), np.uint8)
FLOATS = IMAGE.astype(np.float32) / 255
CROSS = ndimage.generate_binary_structure(2, 1)


@pytest.fixture
def reference(monkeypatch):
    """NumPy's arrays then compile nothing."""
    monkeypatch.setattr(_arrays.NumPy, "may_use_gpu", False)


def assert_like_scipy(name, image, *arguments, **keywords):
    expected = getattr(scipy.ndimage, name)(image, *arguments, **keywords)
    result = getattr(ndimage, name)(image, *arguments, **keywords)
    tolerance = 1e-5 if expected.dtype.kind in "fc" else 0
    np.testing.assert_allclose(result, expected, 0, tolerance, strict=True)


def test_random_calls_agree_with_scipy_on_the_reference(reference):
    assert count_agreeing("numpy", range(1500)) > 1425


def test_random_calls_agree_with_scipy_under_jax():
    if HAS_GPU:
        pytest.skip("each call would compile a kernel")
    assert count_agreeing("jax", range(2000, 2032)) > 28


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_a_thousand_random_calls_agree_with_scipy_on_a_gpu():
    """Each compiles a kernel or more, so all cores take a share."""
    pytest.importorskip("cupy")
    count, context = 1050, multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(16, len(os.sched_getaffinity(0))), context) as pool:
        shares = [range(first, first + 5) for first in range(0, count, 5)]
        agreeing = sum(pool.map(functools.partial(count_agreeing, "cupy", longest=40), shares))
    print(f"{agreeing} calls agree, and {count - agreeing} were refused")
    assert agreeing >= 1000


@pytest.mark.parametrize("name", ndimage.__all__)
def test_signatures_are_scipys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in found if each.name != "kwargs"]

    theirs = parameters(scipy.ndimage)
    assert parameters(ndimage)[: len(theirs)] == theirs


def test_kernels_give_scipys_integers(gpu):
    if gpu.name == "mock":
        pytest.skip("it is of no library that ndimage takes")
    for sigma in (0.9, 1.0):
        result = ndimage.gaussian_filter(gpu.upload(IMAGE), sigma, mode="constant", cval=9)
        expected = scipy.ndimage.gaussian_filter(IMAGE, sigma, mode="constant", cval=9)
        np.testing.assert_array_equal(gpu.download(result), expected, strict=True)


def test_weights_may_be_on_the_gpu_and_are_read_at_each_call():
    cupy = arrays_of("cupy")
    weights = cupy.upload(np.zeros(3, np.int32))
    for values in ([1, 2, 1], [0, -1, 3]):
        weights[...] = cupy.upload(np.int32(values))
        result = ndimage.correlate1d(cupy.upload(IMAGE), weights, output=np.int16)
        expected = scipy.ndimage.correlate1d(IMAGE, values, output=np.int16)
        np.testing.assert_array_equal(cupy.download(result), expected, strict=True)


def test_new_weights_of_the_same_shape_need_no_new_stencil(reference):
    for image in (IMAGE, FLOATS):
        assert_like_scipy("gaussian_filter", image, 2.0)
        assert_like_scipy("convolve", image, FLOATS[:3, :5] / 8 + 0.01)
        opened = _plan._opened.cache_info().misses
        assert_like_scipy("gaussian_filter", image[1:], 2.1)
        assert_like_scipy("convolve", image, FLOATS[3:6, :5] / 8 + 0.01)
        assert _plan._opened.cache_info().misses == opened


@pytest.mark.parametrize("name", ["median_filter", "uniform_filter", "white_tophat"])
def test_any_output_array_is_written_and_returned(reference, name):
    expected = getattr(scipy.ndimage, name)(IMAGE, 3)
    own, wide = IMAGE.copy(), np.zeros((21, 80), np.uint8)
    for image, output in [(own, own), (IMAGE, wide[:, ::2]), (IMAGE, np.asfortranarray(IMAGE))]:
        assert getattr(ndimage, name)(image, 3, output=output) is output
        np.testing.assert_array_equal(output, expected)


def test_arrays_of_any_layout_or_none(reference):
    assert_like_scipy("sobel", FLOATS.T[::-1])
    assert_like_scipy("sobel", FLOATS.astype(">f4")[:, 3:20:2])
    assert_like_scipy("median_filter", IMAGE.tolist(), [3, 1])
    assert_like_scipy("gaussian_filter", np.zeros((0, 4), np.float32), 1)
    assert_like_scipy("gaussian_filter", IMAGE.reshape(21, 10, 4), np.array([1, 2, 0]))
    assert_like_scipy("gaussian_filter", np.float32(3), 1)
    assert_like_scipy("correlate", np.float32(3), 2)


def test_wide_windows(reference):
    disc = np.hypot(*np.mgrid[-9:10, -9:10]) <= 9
    assert_like_scipy("median_filter", IMAGE, footprint=disc)
    assert_like_scipy("binary_closing", IMAGE > 250, disc)
    assert_like_scipy("convolve", FLOATS, disc / disc.sum())
    assert_like_scipy("convolve", np.tile(FLOATS, (3, 2)), np.full((48, 48), 1 / 2304))
    assert_like_scipy("gaussian_filter", IMAGE, 30)


def test_complex_numbers(reference):
    image, weights = FLOATS + 1j * FLOATS[::-1], np.array([[1, 2j], [0.5 - 1j, 0]])
    assert_like_scipy("correlate", image, weights, mode="constant", cval=1 - 2j)
    assert_like_scipy("convolve1d", FLOATS, weights[1])
    assert_like_scipy("gaussian_laplace", image, 1)


def test_halves_are_computed_as_floats(reference):
    halves = FLOATS.astype(np.float16)
    expected = scipy.ndimage.median_filter(halves.astype(np.float32), 3).astype(np.float16)
    np.testing.assert_array_equal(ndimage.median_filter(halves, 3), expected, strict=True)


def test_a_nan_reaches_the_cells_that_it_does_in_scipy(reference):
    image = np.where(IMAGE == 7, np.nan, FLOATS)
    assert np.isnan(image).any()
    assert_like_scipy("correlate", image, CROSS / 5)
    assert_like_scipy("sobel", image)
    assert_like_scipy("gaussian_filter", FLOATS, 1, mode="constant", cval=np.nan)


def test_jax_can_trace_and_differentiate_a_filter():
    jax = pytest.importorskip("jax")
    blur = functools.partial(ndimage.gaussian_filter, sigma=1, mode="wrap")
    slope = jax.jit(jax.grad(lambda image: (blur(image) ** 2).sum() / 2))(FLOATS)
    expected = FLOATS
    for _ in range(2):
        expected = scipy.ndimage.gaussian_filter(expected, 1, mode="wrap")
    np.testing.assert_allclose(slope, expected, atol=1e-5)
    with pytest.raises(NotImplementedError, match="cannot trace"):
        jax.jit(ndimage.convolve)(FLOATS, FLOATS[:3, :3])


def test_wide_fractional_weights_give_scipys_integers(reference):
    weights = np.arange(99**2).reshape(99, 99) / 99**4
    expected = scipy.ndimage.convolve(IMAGE, weights, mode="wrap")
    np.testing.assert_array_equal(ndimage.convolve(IMAGE, weights, mode="wrap"), expected)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ndimage.median_filter(np.zeros((3, 3, 3, 3)), 3), "three axes"),
        (lambda: ndimage.maximum_filter1d(IMAGE, 5000), "limit of 1024"),
        (lambda: ndimage.convolve(IMAGE, np.arange(255**2).reshape(255, 255) / 7), "limit"),
        (lambda: ndimage.median_filter(np.int64([1, 2**53 + 1, 3]), 3), "64-bit"),
        (lambda: ndimage.sobel(IMAGE.astype(np.uint64)), "64-bit"),
        (lambda: ndimage.uniform_filter(FLOATS, output=np.uint8), "float output"),
        (lambda: ndimage.sobel(np.zeros(4, np.longdouble)), "does not take"),
        (lambda: ndimage.median_filter(FLOATS * 1j, 3), "complex"),
    ],
)
def test_what_is_not_supported_says_so(reference, call, words):
    with pytest.raises(NotImplementedError, match=words):
        call()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "size or a footprint"),
        ({"size": (3, 3, 3)}, "size has 3 items"),
        ({"size": -3}, "at least 1"),
        ({"size": 3, "mode": "edge"}, "unknown mode 'edge'"),
        ({"size": 3, "origin": 2}, "origin"),
        ({"size": 3, "axes": (0, 2)}, "axis 2 is out of range"),
        ({"footprint": np.ones(3)}, "expected 2 axes"),
        ({"footprint": np.zeros((3, 3))}, "no cells"),
        ({"size": 3, "output": IMAGE.T}, "the output has shape"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(stenciltune.BadInputError, match=words):
        ndimage.median_filter(IMAGE, **options)


@pytest.mark.skipif(not (ON_MOCK or HAS_GPU), reason="needs a driver")
def test_tuning_tunes_each_new_job_once(monkeypatch, command):
    if ON_MOCK:
        monkeypatch.setenv("STENCILTUNE_WORKER", os.environ["TEST_WORKER"])
    tuned, tune = [], stenciltune.Stencil.tune

    def noted(stencil, size, **keywords):
        tuned.append(size)
        return tune(stencil, size, **keywords)

    monkeypatch.setattr(stenciltune.Stencil, "tune", noted)
    for _ in range(2):
        with stenciltune.tuning(budget=2):
            for weights in ([1, 2, 1], [3, 2, 1]):
                assert_like_scipy("convolve1d", FLOATS[:20], weights)
    assert_like_scipy("convolve1d", FLOATS[:19], [1, 2, 1])
    assert tuned == [(40, 20)]
    listed = subprocess.run([*command, "db", "list"], capture_output=True, text=True, check=True)
    assert "ndimage_correlate1d" in listed.stdout
