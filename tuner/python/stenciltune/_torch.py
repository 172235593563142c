"""The operation `torch.ops.stenciltune.apply`, and calls on PyTorch's tensors."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from . import _eager
from ._errors import BadInputError
from ._layout import Layout
from ._program import Call, Options, Program, by_key, to_call, to_outputs, to_result
from ._shortcut import shortcut_for
from ._transforms import Gradient, run_batched, run_traced, to_traced_call
from ._values import to_stream

_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
_in_graphs: dict[str, Program] = {}  # A compiled graph may outlive every other reference.
_address = torch.Tensor.data_ptr


def _stream_of(tensor: torch.Tensor) -> int:
    stream: int = torch._C._cuda_getCurrentRawStream(tensor.get_device())
    return stream


def _signature(tensor: torch.Tensor) -> Any:
    return type(tensor), tensor.shape, tensor.stride(), tensor.dtype, tensor.device


def _needs_own_function() -> bool:
    return bool(torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0)


def _have_no_memory(tensors: Sequence[Any]) -> bool:
    """Or are of a subclass, which may hold it in its own way."""
    return any(type(tensor) not in _PLAIN_TYPES or tensor.is_meta for tensor in tensors)


def _is_watched(tensors: Sequence[Any]) -> bool:
    """Whether PyTorch has to see this call."""
    return bool(
        torch._C._len_torch_dispatch_stack()
        or _needs_own_function()
        or torch._C._is_tracing()
        or (torch._C._any_requires_grad(*tensors) and torch.is_grad_enabled())
    )


def call(
    program: Program,
    inputs: Sequence[Any],
    options: Options,
    arguments: Mapping[str, Any] | None,
    out: Any,
    stream: Any,
    scratch: Any,
) -> Any:
    outputs = () if out is None else to_outputs(program, out)
    given = outputs if scratch is None else [*outputs, scratch]
    tensors = (*inputs, *given)
    if _is_watched(tensors) or (arguments and _stays_in_tensors(arguments)):
        return _call_operation(program, inputs, options, arguments or {}, outputs, stream)
    try:
        key = (options, len(inputs), out is None, *map(_signature, tensors))
        shortcut = program.shortcuts.get(key)
    except (AttributeError, TypeError):  # Another library's array, or a list as the size.
        return _eager.call_any(program, inputs, options, arguments, out, stream, scratch)
    if shortcut:
        current = _stream_of(inputs[0])
        if stream is None or to_stream(stream) == current:
            if given:
                torch.autograd.graph.increment_version(given)
            numbers = program.numbers(arguments) if arguments else {}
            results = shortcut(inputs, given, numbers, current)
            return results[0] if len(results) == 1 else tuple(results)
    if _have_no_memory(tensors):
        return _call_operation(program, inputs, options, arguments or {}, outputs, stream)
    result = _eager.call_any(program, inputs, options, arguments, out, stream, scratch)
    if key not in program.shortcuts:
        _remember(key, to_call(program, inputs, options, {}), inputs, outputs, scratch)
    return result


def _remember(key: Any, plain: Call, inputs: Sequence[Any], out: Sequence[Any], spare: Any) -> None:
    if inputs[0].is_cuda:
        with torch.cuda.device(inputs[0].device):
            plain.program.remember(key, shortcut_for(plain, inputs, out, spare, _address))


def _stays_in_tensors(arguments: Mapping[str, Any]) -> bool:
    """Whether an argument needs a gradient, or cannot be read now."""
    tensors = [value for value in arguments.values() if isinstance(value, torch.Tensor)]
    is_on_gpu = any(tensor.is_cuda for tensor in tensors)
    return _is_watched(tensors) or (is_on_gpu and torch.cuda.is_current_stream_capturing())


def _call_operation(
    program: Program,
    inputs: Sequence[Any],
    options: Options,
    arguments: Mapping[str, Any],
    out: Sequence[Any],
    stream: Any,
) -> Any:
    if not all(isinstance(each, torch.Tensor) for each in [*inputs, *out]):
        raise BadInputError("where PyTorch records or compiles a call, all images must be tensors")
    if stream is not None or (out and program.description.leaves_margin):
        keyword = "out, with an interior border," if stream is None else "stream"
        raise BadInputError(f"{keyword} cannot be given where PyTorch records or compiles a call")
    arrays = {
        name: value.to(inputs[0].device)
        for name, value in arguments.items()
        if isinstance(value, torch.Tensor)
    }
    numbers = {name: value for name, value in arguments.items() if name not in arrays}
    traced = to_traced_call(_PYTORCH, program, inputs, options, numbers, arrays)
    results = run_traced(_PYTORCH, *traced)
    for name, target, result in zip(program.description.outputs, out, results, strict=False):
        if (target.shape, target.dtype) != (result.shape, result.dtype):
            wanted = f"{result.dtype} of shape {tuple(result.shape)}"
            raise BadInputError(f"the output '{name}' must be {wanted}")
        target.copy_(result)
    return to_result(out or results)


def fields_of(call: Call) -> tuple[Any, ...]:
    """The operation's parameters after its tensors."""
    numbers = [number for _, values in call.numbers for number in values]
    given = " ".join(name for name, _ in call.numbers)
    counts = (call.steps, call.first_step, call.channels)
    return call.program.key, *counts, call.size, " ".join(call.arrays), given, numbers or None


def _call_from(
    key: str,
    steps: int = 0,
    first_step: int = 0,
    channels: int = 0,
    size: Sequence[int] | None = None,
    arrays: str = "",
    given: str = "",
    numbers: Sequence[float] | None = None,
) -> Call:
    program = by_key.get(key)
    if program is None:
        raise BadInputError("this graph calls a stencil that has not been opened in this process")
    named, rest = [], tuple(numbers or ())
    for name in given.split():
        count = torch.Size(program.description.arguments[name]).numel()
        named.append((name, rest[:count]))
        rest = rest[count:]
    extents = None if size is None else (size[0], size[1], size[2])
    return Call(program, steps, first_step, channels, extents, tuple(named), tuple(arrays.split()))


def _compute(operands: list[torch.Tensor], *fields: Any) -> list[torch.Tensor]:
    return _run(_call_from(*fields), operands)


def _run(call: Call, operands: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    key = (call[1:5], call.arrays, *map(_signature, operands))
    if shortcut := call.program.shortcuts.get(key):
        return list(shortcut(operands, (), dict(call.numbers), _stream_of(operands[0])))
    results = _eager.run(call, operands)
    if key not in call.program.shortcuts:
        _remember(key, call, operands, (), None)
    return results


def _describe(operands: list[torch.Tensor], *fields: Any) -> list[torch.Tensor]:
    call = _call_from(*fields)
    _in_graphs[call.program.key] = call.program
    layout = Layout(call, [operand.shape for operand in operands])
    results = zip(layout.outputs, call.program.description.outputs.values(), strict=True)
    return [operands[0].new_empty(a.extents, dtype=getattr(torch, kind)) for a, kind in results]


def _save(ctx: Any, call: Call, operands: Sequence[Any], results: Sequence[Any]) -> None:
    ctx.call = call
    pairs = zip(results, call.program.reductions, strict=True)
    ctx.save_for_backward(*operands, *(x if kind in ("min", "max") else None for x, kind in pairs))
    ctx.set_materialize_grads(False)


def _gradients(ctx: Any, seeds: Sequence[Any], is_wanted: Sequence[bool]) -> list[Any]:
    saved, count = ctx.saved_tensors, len(is_wanted)
    return Gradient(_PYTORCH, ctx.call, saved[:count], saved[count:], seeds).by(is_wanted)


def _set_up(ctx: Any, inputs: tuple[Any, ...], output: Sequence[Any]) -> None:
    _save(ctx, _call_from(*inputs[1:]), inputs[0], output)


def _backward(ctx: Any, seeds: Sequence[Any]) -> tuple[Any, ...]:
    is_wanted, *others = ctx.needs_input_grad
    return _gradients(ctx, seeds, is_wanted), *[None] * len(others)


def _batched(_: Any, axes: tuple[Any, ...], operands: list[Any], *fields: Any) -> Any:
    pairs = list(zip(operands, axes[0], strict=True))
    moved = [x if axis is None else x.movedim(axis, 0) for x, axis in pairs]
    is_batched = [axis is not None for _, axis in pairs]
    results = list(run_batched(_Operation(), _call_from(*fields), moved, is_batched))
    return results, [0] * len(results)


_NAME = "stenciltune::apply"
torch.library.define(
    _NAME,
    "(Tensor[] operands, str stencil, int steps=0, int first_step=0, int channels=0, "
    'SymInt[]? size=None, str arrays="", str given="", float[]? numbers=None) -> Tensor[]',
    tags=(torch.Tag.pt2_compliant_tag,),
)
torch.library.impl(_NAME, "default", _compute)
torch.library.register_fake(_NAME, _describe)
torch.library.register_autograd(_NAME, _backward, setup_context=_set_up)
torch.library.register_vmap(_NAME, _batched)
_apply = torch.ops.stenciltune.apply.default


class _Function(torch.autograd.Function):
    """`torch.func.grad` cannot use an operation's own gradient. With this, forward mode is also
    an error, where the operation would lose its tangents."""

    generate_vmap_rule = True

    @staticmethod
    def forward(call: Callable[[], Call], *operands: Any) -> Any:
        return tuple(_apply(list(operands), *fields_of(call())))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _save(ctx, inputs[0](), inputs[1:], output)

    @staticmethod
    def backward(ctx: Any, *seeds: Any) -> Any:
        return None, *_gradients(ctx, seeds, ctx.needs_input_grad[1:])


class _Recorded(torch.autograd.Function):
    """For autograd alone, in a fraction of the time that the operation takes to get there."""

    @staticmethod
    def forward(ctx: Any, call: Call, *operands: Any) -> Any:
        results = _run(call, operands)
        _save(ctx, call, operands, results)
        return tuple(results)

    backward = staticmethod(_Function.backward)


class _Operation:
    """The framework for `_transforms`, below any of `torch.func`'s gradients."""

    space: Any = torch

    def run(self, call: Call, operands: Sequence[Any]) -> Sequence[Any]:
        return tuple(_apply(list(operands), *fields_of(call)))

    def cast(self, array: Any, kind: str) -> Any:
        return array.to(getattr(torch, kind))

    def constant(self, array: Any) -> Any:
        return array.detach()

    def map(self, function: Callable[..., Sequence[Any]], arrays: Sequence[Any]) -> Sequence[Any]:
        results = [function(*items) for items in zip(*arrays, strict=True)]
        return [torch.stack(column) for column in zip(*results, strict=True)]


class _PyTorch(_Operation):
    def run(self, call: Call, operands: Sequence[Any]) -> Sequence[Any]:
        if _needs_own_function():  # The lambda keeps PyTorch from looking into the tuple.
            return tuple(_Function.apply(lambda: call, *operands))
        if (
            torch._C._len_torch_dispatch_stack()
            or torch._C._is_tracing()
            or _have_no_memory(operands)
        ):
            return super().run(call, operands)
        return _Recorded.apply(call, *operands) if _is_watched(operands) else _run(call, operands)


_PYTORCH = _PyTorch()
