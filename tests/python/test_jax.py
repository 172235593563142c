"""On a GPU if JAX has one, and else on its CPU arrays, which the reference computes."""

import numpy as np
import pytest
from conftest import ON_MOCK
from frameworks import filter_of, heat, sharpen
from random_programs import RandomProgram

import stenciltune

if ON_MOCK:
    pytest.skip("JAX must not meet the mock driver", allow_module_level=True)
jax = pytest.importorskip("jax")
jnp = jax.numpy
RANDOM = np.random.default_rng(2)
assert_same = np.testing.assert_array_equal
pytestmark = pytest.mark.filterwarnings("ignore:.*is read as")
conv3 = stenciltune.stencil("conv3")


@pytest.fixture(autouse=True)
def in_32_bits():
    jax.config.update("jax_enable_x64", False)


def rand(*shape):
    return jnp.asarray(RANDOM.random(shape, np.float32))


def convolved(x, w):
    padded = jnp.pad(x, [(0, 0)] * (x.ndim - 2) + [(1, 1), (1, 1)], "edge")
    height, width = x.shape[-2:]
    return sum(w[j, i] * padded[..., j : j + height, i : i + width] for j, i in np.ndindex(3, 3))


def test_jit_gives_the_bits_that_numpy_gets():
    x, w = rand(2, 3, 9, 12), rand(3, 3)
    expected = conv3(np.asarray(x), arguments={"w": np.asarray(w)})
    for weights in (w, w.tolist()):
        assert_same(conv3(x, arguments={"w": weights}), expected)
        assert_same(jax.jit(lambda x, w: conv3(x, arguments={"w": w}))(x, weights), expected)
    assert_same(jax.jit(lambda x: conv3(x, arguments={"w": w.tolist()}))(x), expected)
    assert_same(jax.jit(lambda w: conv3(np.asarray(x), arguments={"w": w}))(w), expected)


def test_vmap_equals_a_loop():
    x, w, step = rand(3, 6, 4), rand(3, 3, 3), heat()
    for function, given in [
        (sharpen, [x]),
        (lambda x: step(x, steps=2)[1], [x]),
        (lambda x, w: conv3(x, arguments={"w": w}), [x, w]),
        (jax.grad(lambda x: jnp.square(sharpen(x)).sum()), [x]),
    ]:
        expected = jnp.stack([function(*item) for item in zip(*given, strict=True)])
        assert_same(jax.vmap(function)(*given), expected)
    assert_same(
        jax.vmap(sharpen, 2, 2)(x.transpose(1, 2, 0)).transpose(2, 0, 1), sharpen(x, channels=1)
    )


def test_scan_and_its_gradient_equal_a_loop():
    x, gains = rand(6, 8), rand(4)

    def scanned(x, gains):
        return jax.lax.scan(lambda x, gain: (sharpen(x, gain=gain), None), x, gains)[0].sum()

    def looped(x, gains):
        for gain in gains:
            x = sharpen(x, gain=gain)
        return x.sum()

    actual, expected = (jax.value_and_grad(f, (0, 1))(x, gains) for f in (scanned, looped))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-6), actual, expected)


def test_gradients_equal_those_of_jaxs_own_arithmetic():
    x, w, seed = rand(2, 9, 12), rand(3, 3), rand(9, 12)
    actual = jax.grad(lambda x, w: (conv3(x, arguments={"w": w}) * seed).sum(), (0, 1))(x, w)
    expected = jax.grad(lambda x, w: (convolved(x, w) * seed).sum(), (0, 1))(x, w)
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-5), actual, expected)


@pytest.mark.parametrize("seed", range(8))
def test_the_gradient_of_a_random_program_agrees_with_differences(seed):
    from jax.test_util import check_grads

    program = RandomProgram(seed)
    stencil = stenciltune.stencil(program.config)

    def run(inputs, arguments):
        results = stencil(*inputs, arguments=arguments, steps=program.steps)
        return jnp.concatenate([each.ravel() for each in jax.tree.leaves(results)])

    jax.config.update("jax_enable_x64", True)
    given = jax.tree.map(jnp.asarray, (program.inputs, program.arguments))
    check_grads(jax.jit(run), given, order=1, modes=["rev"], eps=1e-6)


def test_reductions_have_32_bits_unless_jax_has_64():
    def totals(element):
        reductions = [{"Name": o + "_", "Op": o, "Expression": "src(0, 0)"} for o in ("sum", "min")]
        return filter_of("0", element, Reductions=reductions)

    for element, rows, expected in [
        ("float32", [[0.1, -3.7], [0, 0], [np.inf, 1], [np.nan, 1]], None),
        ("int32", [[5, -9], [2**31 - 1, 7], [-(2**31), -1]], [-4, 2**31 - 1, -(2**31)]),
    ]:
        x = jnp.asarray(rows, element)
        _, sums, least = jax.vmap(totals(element))(x)
        assert (sums.dtype, least.dtype) == (element, element)
        np.testing.assert_allclose(sums[:, 0], expected or x.sum(1), rtol=2e-7)
        assert_same(least[:, 0], x.min(1))


def test_leaves_zeros_in_a_margin_and_takes_empty_batches():
    x = rand(5, 8)
    result = jax.jit(filter_of("src(1, 0)", Border="interior"))(x)
    assert_same(result, jnp.pad(x[:, 1:], [(0, 0), (0, 1)]))
    assert sharpen(rand(0, 3, 8, 8)).shape == (0, 3, 8, 8)


def test_names_bad_input_while_it_traces():
    for call, cause in [
        (lambda x: conv3(x.astype("uint8")), "must be float, not uint8"),
        (lambda x: conv3(x, arguments={"w": x}), r"shape \(3, 3\)"),
        (lambda x: conv3(x, arguments={"v": x}), "no argument 'v'"),
        (lambda x: conv3(x, out=x), "no out, stream or scratch"),
        (jax.grad(lambda x: filter_of("round(src(0, 0))")(x).sum()), r"round\(\) has no gradient"),
    ]:
        with pytest.raises(stenciltune.BadInputError, match=cause):
            jax.jit(call)(rand(4, 4))
