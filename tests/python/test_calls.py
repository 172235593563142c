import sys

import numpy as np
import pytest
from conftest import HAS_GPU, ON_MOCK, arrays_of
from scipy import ndimage

import stenciltune

RANDOM = np.random.default_rng(1)
BINOMIAL = np.outer([1, 2, 1], [1, 2, 1])


def load(config):
    """The emulator builds the plain kernel fastest. The C++ tests cover the others on it."""
    stencil = stenciltune.stencil(config)
    return stencil.with_settings(use_registers=0, tile_size_x=1) if ON_MOCK else stencil


def bytes_of(*shape):
    return RANDOM.integers(0, 256, shape, dtype=np.uint8)


def blurred(image, weights=BINOMIAL):
    return (ndimage.correlate(image.astype(int), weights, mode="nearest") >> 4).astype(np.uint8)


def test_blurs_images_and_batches(gpu):
    for shape, weights in [((37, 53), BINOMIAL), ((3, 9, 16), BINOMIAL[None])]:
        image = bytes_of(*shape)
        source = gpu.upload(image)
        result = load("gaussian3")(source)
        assert type(result) is type(source)
        np.testing.assert_array_equal(gpu.download(result), blurred(image, weights))


def test_takes_a_median_of_each_channel(gpu):
    image = bytes_of(11, 14, 3)
    result = load("median3")(gpu.upload(image), channels=3)
    expected = ndimage.median_filter(image, size=(3, 3, 1), mode="nearest")
    np.testing.assert_array_equal(gpu.download(result), expected)


def test_a_program_equals_its_filters_one_after_another(gpu):
    image = bytes_of(11, 14)
    opening = load("opening5")
    scratch = gpu.upload(np.zeros(opening.scratch_bytes((14, 11)), np.uint8))
    expected = ndimage.grey_opening(image, size=5, mode="nearest")
    np.testing.assert_array_equal(gpu.download(opening(gpu.upload(image))), expected)
    if "jax" not in type(scratch).__module__:  # Its arrays cannot be written.
        result = opening(gpu.upload(image), scratch=scratch)
        np.testing.assert_array_equal(gpu.download(result), expected)


def test_takes_weights_at_each_call(gpu):
    image = RANDOM.random((20, 33), dtype=np.float32)
    convolve = load("conv3")
    for weights in RANDOM.random((2, 3, 3), dtype=np.float32):
        result = convolve(gpu.upload(image), arguments={"w": weights})
        expected = ndimage.correlate(image, weights, mode="nearest")
        np.testing.assert_allclose(gpu.download(result), expected, rtol=1e-6)


def test_steps_a_volume_from_a_dict(gpu):
    weights = RANDOM.random((3, 3, 3)) / 13
    output = {"Name": "next", "Type": "double", "Feeds": "u", "Expression": "correlate(u, w)"}
    section = {"Inputs": [{"Name": "u", "Type": "double"}], "Outputs": [output], "Border": "wrap"}
    diffuse = load({"Stencil": {**section, "Constants": {"w": weights}}})
    expected = volume = RANDOM.random((5, 6, 7))
    for _ in range(3):
        expected = ndimage.correlate(expected, weights, mode="wrap")
    np.testing.assert_allclose(gpu.download(diffuse(gpu.upload(volume), steps=3)), expected, 1e-12)


def test_writes_a_region_of_a_larger_array(mutable_gpu):
    image, canvas = bytes_of(15, 30), bytes_of(15, 30)
    region = np.s_[3:11, 5:21]
    target = mutable_gpu.upload(canvas)
    load("gaussian3")(mutable_gpu.upload(image)[region], out=target[region])
    canvas[region] = blurred(image[region])
    np.testing.assert_array_equal(mutable_gpu.download(target), canvas)


def test_names_what_is_wrong_with_a_call(mutable_gpu):
    blur, upload = load("gaussian3"), mutable_gpu.upload
    image, floats = upload(bytes_of(8, 8)), upload(np.ones((8, 8), np.float32))
    for call, cause in [
        (lambda: blur(image, out=bytes_of(8, 8)), "not on a CUDA GPU"),
        (lambda: blur(bytes_of(8, 8), out=image), "not an array on the host"),
        (lambda: blur([[1]]), "not a GPU array"),
        (lambda: blur(floats), "must be uint8, not float"),
        (lambda: blur(upload(np.ones((8, 8), np.int64))), "int64, which no stencil takes"),
        (lambda: blur(image, out=image), "overlaps the input 'src'"),
        (lambda: blur(image, out=upload(bytes_of(8, 9))), "is 9x8, but"),
        (lambda: blur(image, image), "expected inputs for src, but got 2"),
        (lambda: blur(upload(bytes_of(8, 8, 3))), "say which with channels=3"),
        (lambda: blur(image, steps=2), "need an output that Feeds"),
        (lambda: blur(image, steps=2**32 + 1), "steps cannot be"),
        (lambda: load("conv3")(floats, arguments={"w": [[1, 2, 3]]}), r"shape \(3, 3\)"),
        (lambda: load("conv3")(floats, arguments={"v": 1}), "no argument 'v'"),
        (lambda: load("jacobi")(floats, floats, steps=2, scratch=image), "this job needs 256"),
    ]:
        with pytest.raises(stenciltune.BadInputError, match=cause):
            call()


@pytest.mark.skipif(not ON_MOCK, reason="it can copy the arrays of the libraries that it knows")
def test_refuses_a_strided_view_of_an_unknown_library():
    gpu = arrays_of("mock")
    with pytest.raises(stenciltune.BadInputError, match="strided along its rows"):
        load("gaussian3")(gpu.upload(bytes_of(8, 8))[:, ::2])


@pytest.mark.skipif(not ON_MOCK, reason="it looks inside the mock's arrays")
def test_tells_the_owner_its_stream_and_keeps_no_reference():
    gpu = arrays_of("mock")
    image = gpu.upload(bytes_of(4, 4))
    references = sys.getrefcount(image.host)
    load("gaussian3")(image)
    load("gaussian3")(image, stream=2)
    assert image.streams == (1, 2)
    remaining = sys.getrefcount(image.host)
    assert remaining == references


@pytest.mark.skipif(ON_MOCK, reason="the mock driver has no queue")
def test_runs_behind_the_work_on_the_current_stream(mutable_gpu):
    library = sys.modules[mutable_gpu.name]
    is_torch = mutable_gpu.name == "torch"
    stream = library.cuda.Stream() if is_torch else library.cuda.Stream(non_blocking=True)
    blur = load("gaussian3")
    blur.prepare((8192, 8192))
    with library.cuda.stream(stream) if is_torch else stream:
        image = mutable_gpu.upload(np.zeros((8192, 8192), np.uint8))
        for _ in range(200):
            image += 1
        result = blur(image)
        assert int(result.min()) == int(result.max()) == 200


@pytest.mark.skipif(not HAS_GPU, reason="it needs PyTorch on a GPU")
def test_is_captured_in_a_pytorch_graph():
    torch = pytest.importorskip("torch")
    image = torch.zeros((64, 64), dtype=torch.uint8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    # In the global mode, a call from one of JAX's threads would end the capture.
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        result = load("erode3")(image)
    image.fill_(7)
    graph.replay()
    assert bool((result == 7).all())


@pytest.mark.skipif(not HAS_GPU, reason="it needs JAX on a GPU")
def test_never_writes_a_jax_array():
    jax = pytest.importorskip("jax")
    image, other = jax.device_put(bytes_of(8, 8)), jax.device_put(bytes_of(8, 8))
    with pytest.raises(stenciltune.BadInputError, match="cannot be written"):
        load("gaussian3")(image, out=other)
