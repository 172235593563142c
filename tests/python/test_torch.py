"""On a GPU if PyTorch has one, and else on CPU tensors, which the reference computes."""

import copy
import os

import numpy as np
import pytest
from conftest import ON_MOCK
from frameworks import filter_of, heat, sharpen
from random_programs import RandomProgram

import stenciltune

if ON_MOCK:
    pytest.skip("PyTorch must not meet the mock driver", allow_module_level=True)
torch = pytest.importorskip("torch")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BACKEND = "inductor" if DEVICE == "cuda" else "aot_eager"  # It traces alike, with no C++ to build.
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="it needs a GPU")
pytestmark = pytest.mark.filterwarnings("ignore:.*is read as")
conv3 = stenciltune.stencil("conv3")


def rand(*shape, **more):
    return torch.rand(shape, device=DEVICE, **more)


def convolved(x, w):
    padded = torch.nn.functional.pad(x.reshape(-1, 1, *x.shape[-2:]), (1, 1, 1, 1), "replicate")
    return torch.nn.functional.conv2d(padded.double(), w.double()[None, None]).float().view_as(x)


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_takes_nchw_in_any_memory_format():
    x, w = rand(2, 3, 9, 12), rand(3, 3)
    last = x.contiguous(memory_format=torch.channels_last)
    for view in [x, last, x.transpose(2, 3), x[:1, :1].expand(2, 3, 9, 12), x[..., ::2]]:
        for _ in range(2):  # The second call is the quick one.
            result = conv3(view, arguments={"w": w})
            torch.testing.assert_close(result, convolved(view.contiguous(), w))


def test_takes_bool_bfloat16_and_empty_batches():
    mask, x = rand(5, 8) > 0.5, rand(5, 8).bfloat16()
    assert_same(filter_of("not src(0, 0)", "bool")(mask), ~mask)
    assert_same(filter_of("src(0, 0) * 2", "bfloat16")(x), x * 2)
    empty = rand(0, 3, 8, 8, requires_grad=True)
    sharpen(empty).sum().backward()
    assert empty.grad.shape == (0, 3, 8, 8)


def test_gradients_equal_those_of_pytorchs_convolution():
    x, w, seed = rand(2, 3, 9, 12, requires_grad=True), rand(3, 3, requires_grad=True), rand(9, 12)
    found = torch.autograd.grad((conv3(x, arguments={"w": w}) * seed).sum(), (x, w))
    torch.testing.assert_close(found, torch.autograd.grad((convolved(x, w) * seed).sum(), (x, w)))


@pytest.mark.parametrize(
    ("border", "mode"), [("reflect101", "reflect"), ("constant", "constant"), ("wrap", "circular")]
)
def test_the_taps_of_a_wide_blur_are_learnt(border, mode):
    taps = [{"Name": "w", "Type": "double", "Value": [0.0] * 19}]
    blur = filter_of("separable(src, w, w)", "double", Border=border, Arguments=taps)
    x, w = (rand(*n, dtype=torch.double, requires_grad=True) for n in [(2, 1, 23, 40), (19,)])
    padded = torch.nn.functional.pad(x, (9, 9, 9, 9), mode)
    results = blur(x, arguments={"w": w}), torch.conv2d(padded, w.outer(w)[None, None])
    torch.testing.assert_close(*(torch.autograd.grad(y.square().sum(), (x, w)) for y in results))


def test_a_wide_maximum_has_the_gradient_of_max_pool():
    x, seed = rand(1, 1, 20, 24, requires_grad=True), rand(20, 24)
    results = filter_of("max(window(src, 13, 3))")(x), torch.max_pool2d(x, (3, 13), 1, (1, 6))
    torch.testing.assert_close(*(torch.autograd.grad((y * seed).sum(), x) for y in results))


@pytest.mark.parametrize("seed", range(int(os.environ.get("STENCILTUNE_CASES", 100))))
def test_gradcheck_passes_on_a_random_program(seed):
    program = RandomProgram(seed)
    stencil, count = stenciltune.stencil(program.config), len(program.inputs)
    arrays = [*program.inputs, *program.arguments.values()]
    tensors = [torch.tensor(array, device=DEVICE, requires_grad=True) for array in arrays]

    def run(*given):
        arguments = dict(zip(program.arguments, given[count:], strict=True))
        results = stencil(*given[:count], arguments=arguments, steps=program.steps)
        return torch.cat([each.flatten() for each in torch.utils._pytree.tree_leaves(results)])

    torch.manual_seed(seed)
    # The fast mode's tolerance grows with the sizes, hence so small a one.
    assert torch.autograd.gradcheck(run, tensors, atol=1e-8, rtol=1e-5, fast_mode=True)


def test_has_second_derivatives():
    x, rate = (rand(*shape, dtype=torch.double, requires_grad=True) for shape in [(3, 4), ()])
    stencil = heat("double")
    assert torch.autograd.gradgradcheck(
        lambda x, rate: stencil(x, arguments={"rate": rate})[0], (x, rate), fast_mode=True
    )


def test_a_batch_of_volumes_and_of_planar_images_has_gradients():
    volumes = filter_of("src(1, 0, -1) * src(0, 0, 0)", "double")
    planar = filter_of("src(1, 0) * src[0](0, 0)", "double", {"Channels": 3, "Layout": "planar"})
    for stencil in (volumes, planar):
        x = rand(2, 3, 2, 5, dtype=torch.double, requires_grad=True)
        assert_same(stencil(x), torch.stack([stencil(item) for item in x.detach()]))
        assert torch.autograd.gradcheck(stencil, x, fast_mode=True)


def test_names_what_has_no_gradient():
    x = rand(4, 4, requires_grad=True)
    with pytest.raises(stenciltune.BadInputError, match=r"floor\(\) has no gradient"):
        filter_of("floor(src(0, 0))")(x).sum().backward()
    curve = filter_of("t[int(src(0, 0))]", Tables=[{"Name": "t", "Type": "float", "Length": 4}])
    with pytest.raises(stenciltune.BadInputError, match=r"look-up t\[i\] has no gradient"):
        curve(x.detach(), x[0]).sum().backward()


def test_writing_out_is_seen_by_autograd():
    x, out = rand(4, 4, requires_grad=True), rand(4, 4)
    for _ in range(2):
        product = (x * out).sum()
        conv3(x.detach(), out=out)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            product.backward()
    conv3(x, out=out)
    assert_same(*(torch.autograd.grad(y.sum(), x) for y in (out, conv3(x))))


def test_passes_opcheck():
    step, x = heat(), rand(2, 6, 7, requires_grad=True)
    for given in [
        ([x], conv3.key),
        ([x, rand(9, requires_grad=True)], conv3.key, 0, 0, 0, None, "w"),
        ([x], step.key, 2),
    ]:
        torch.library.opcheck(torch.ops.stenciltune.apply, given)


@pytest.mark.parametrize("dynamic", [False, True])
def test_compiles_whole_with_its_gradient(dynamic):
    step = heat()

    def loss(x, w):
        later, energy = step(conv3(sharpen(x, gain=0.25), arguments={"w": w}), steps=2)
        return later.square().mean() + energy.sum()

    torch.compiler.reset()
    compiled = torch.compile(loss, fullgraph=True, dynamic=dynamic, backend=BACKEND)
    for shape in [(2, 3, 9, 12), (4, 3, 10, 16)][: 1 + dynamic]:
        given = rand(*shape, requires_grad=True), rand(3, 3, requires_grad=True)
        actual, expected = compiled(*given), loss(*given)
        torch.testing.assert_close(actual, expected, rtol=1e-5, atol=0)
        torch.testing.assert_close(*(torch.autograd.grad(y, given) for y in (actual, expected)))


def test_a_compiled_call_takes_out_and_a_new_value_in_a_tensor():
    def write(x, gain, out):
        sharpen(x, gain=gain, out=out)

    torch.compiler.reset()
    compiled, x, out = torch.compile(write, fullgraph=True, backend=BACKEND), rand(5, 8), rand(5, 8)
    for gain in np.linspace(0, 1, 12).tolist():
        compiled(x, torch.tensor(gain, device=DEVICE), out)
        assert_same(out, sharpen(x, gain=gain))


def test_vmap_equals_a_loop():
    x, w, step = rand(3, 6, 4), rand(3, 3, 3), heat()
    for function, given, axes in [
        (sharpen, [x], 0),
        (sharpen, [x.movedim(0, 2)], 2),
        (lambda x: step(x, steps=2)[1], [x], 0),
        (lambda x, w: conv3(x, arguments={"w": w}), [x, w], 0),
        (torch.func.grad(lambda x: sharpen(x).square().sum()), [x], 0),
    ]:
        items = zip(*(each.unbind(axes) for each in given), strict=True)
        expected = torch.stack([function(*item) for item in items])
        assert_same(torch.vmap(function, axes)(*given), expected)


def test_gradients_flow_through_vmap():
    x = rand(3, 6, 8, requires_grad=True)
    expected = torch.autograd.grad(sharpen(x).sum(), x)[0]

    def total(x):
        return torch.vmap(sharpen)(x).sum()

    assert_same(torch.func.grad(total)(x), expected)
    for function in (total, torch.compile(total, fullgraph=True, backend=BACKEND)):
        assert_same(torch.autograd.grad(function(x), x)[0], expected)


def test_forward_mode_is_an_error_and_no_silent_zero():
    with pytest.raises(NotImplementedError, match="jvp"):
        torch.func.jvp(sharpen, (rand(4, 4),), (rand(4, 4),))


class Smoother(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.stencil, self.w = stenciltune.stencil("conv3"), torch.nn.Parameter(rand(3, 3))

    def forward(self, x):
        return self.stencil(x, arguments={"w": self.w})


def test_a_module_is_copied_saved_and_exported(tmp_path):
    module, x = Smoother(), rand(6, 8)
    torch.save(module, tmp_path / "module.pt")
    loaded = torch.load(tmp_path / "module.pt", weights_only=False)
    for twin in (copy.deepcopy(module), loaded, torch.export.export(module, (x,)).module()):
        assert_same(twin(x), module(x))


@needs_gpu
def test_a_training_step_is_captured_in_a_cuda_graph():
    module, x = Smoother(), rand(2, 64, 64)

    def gradient():
        return torch.autograd.grad(sharpen(module(x)).square().sum(), module.w)[0]

    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.stream(stream):
        gradient()
    with torch.cuda.graph(graph, stream=stream):
        result = gradient()
    with torch.no_grad():
        x.mul_(2)
        module.w.add_(1)
    graph.replay()
    assert_same(result, gradient())


@needs_gpu
def test_compiles_into_cuda_graphs():
    compiled = torch.compile(lambda x: sharpen(x + 1), fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        x = rand(2, 64, 64)
        assert_same(compiled(x), sharpen(x + 1))
