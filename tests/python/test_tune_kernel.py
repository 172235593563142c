"""On the mock driver, a scripted worker runs nothing, and gives blocks of 128x2 the best time."""

import itertools
import json
import math
import os
import subprocess

import numpy as np
import pytest
from conftest import HAS_GPU, ON_MOCK

import stenciltune
from stenciltune import run_kernel, tune_kernel
from stenciltune._own_kernels.expressions import conditions_of, expression_of

needs_driver = pytest.mark.skipif(not (ON_MOCK or HAS_GPU), reason="needs a driver")
needs_mock = pytest.mark.skipif(not ON_MOCK, reason="needs the scripted worker")
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")

SOURCE = """
__constant__ float gain[1];
extern "C" __global__ void scale(float* to, const float* from, int width, int height) {
  extern __shared__ float kept[];
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int own = threadIdx.y * blockDim.x + threadIdx.x;
  if (x >= width || y >= height) return;
  kept[own] = from[y * width + x];
  to[y * width + x] = gain[0] * kept[own] + OFFSET;
}
"""
SPACE = {"block_size_x": [32, 64, 128, 256], "block_size_y": [1, 2, 4]}
_seeds = itertools.count()


@pytest.fixture(autouse=True)
def worker(monkeypatch):
    if ON_MOCK:
        monkeypatch.setenv("STENCILTUNE_WORKER", os.environ["TEST_WORKER"])


def job(**options):
    """With new data each time, so that no stored trial is used again."""
    image = np.random.default_rng(next(_seeds)).random((50, 300), np.float32)
    return {
        "kernel_name": "scale",
        "kernel_source": SOURCE,
        "problem_size": (300, 50),
        "arguments": [np.zeros_like(image), image, np.int32(300), np.int32(50)],
        "cmem_args": {"gain": np.float32([2])},
        "smem_args": {"size": lambda p: 4 * math.prod(p.values())},
        "defines": {"OFFSET": 0},
        **options,
    }


def tuning(**options):
    given = job(tune_params=SPACE, quiet=True)
    return {**given, "answer": [2 * given["arguments"][1], None, None, None], **options}


def blocks(results):
    return [(each["block_size_x"], each["block_size_y"]) for each in results]


@needs_driver
def test_results_and_environment_have_kernel_tuners_shapes(capsys):
    metrics = {"cells": "300 * 50", "cells/s": lambda p: p["cells"] / p["time"] * 1e3}
    results, env = tune_kernel(**tuning(metrics=metrics, objective="cells/s", quiet=False))
    assert sorted(blocks(results)) == list(itertools.product(*SPACE.values()))
    for each in results:
        assert each["cells/s"] == pytest.approx(15e6 / each["time"])
        assert {"times", "compile_time", "benchmark_time", "timestamp"} < each.keys()
    assert env["best_config"] == min(results, key=lambda each: each["time"])
    assert env["device_name"] in capsys.readouterr().out
    assert not ON_MOCK or blocks([env["best_config"]]) == [(128, 2)]
    json.dumps([results, env])


@needs_driver
@pytest.mark.parametrize(
    "restrictions",
    [
        ["block_size_x * block_size_y == 256"],
        lambda p: p["block_size_x"] * p["block_size_y"] == 256,
        [lambda block_size_y, block_size_x: math.log2(block_size_x) + block_size_y // 2 == 8],
        lambda x, y: f"{x}x{y}" in {"64x4", "128x2", "256x1"},
    ],
)
def test_restrictions_of_each_form(restrictions):
    results, _ = tune_kernel(**tuning(restrictions=restrictions))
    assert sorted(blocks(results)) == [(64, 4), (128, 2), (256, 1)]


@needs_driver
def test_strategies_keep_to_their_limits():
    for strategy, options, count in [
        ("random_sample", {"fraction": 0.25}, 3),
        ("genetic_algorithm", {"max_fevals": np.int64(5), "time_limit": 60}, 5),
    ]:
        results, _ = tune_kernel(**tuning(strategy=strategy, strategy_options=options))
        assert len(results) == count


@needs_driver
@pytest.mark.parametrize("has_answer", [True, False])
def test_the_commands_know_a_saved_job(tmp_path, command, has_answer):
    def output_of(*words):
        return subprocess.run([*command, *words], capture_output=True, check=True).stdout

    file = tmp_path / "job" / "scale.json"
    given = tuning(save=file, block_size_names=["w", "h"], tune_params={"w": [64, 128], "h": [2]})
    given |= {"grid_div_x": [lambda p: p["w"]]} if has_answer else {"answer": None}
    _, env = tune_kernel(**given)
    found = json.loads(output_of("query", file, "--json"))
    found = found.get("results", [found])[0]
    assert (found["match"], found["stale"]) == ("exact", False)
    assert found["validation"] == ("reference-arguments" if has_answer else "none")
    assert found["configuration"] == {"w": env["best_config"]["w"], "h": 2}
    match = stenciltune.stencil(file).best((300, 50))
    assert match.grid == (math.ceil(300 / match.block[0]), 25, 1)
    assert match.shared_bytes == 8 * match.block[0]
    output_of("report", "-o", tmp_path / "report.html")
    assert "scale" in (tmp_path / "report.html").read_text()


@needs_driver
def test_a_cache_is_gone_on_from_even_if_it_was_left_open(tmp_path):
    file = tmp_path / "cache.json"
    first, _ = tune_kernel(**tuning(cache=tmp_path / "cache"))
    document = json.loads(file.read_text())
    assert list(document["cache"].values()) == first
    document["cache"]["32,1"]["time"] = 99.0
    document["cache"]["64,1"]["time"] = 1e-9
    document["cache"]["256,4"]["time"] = "CompilationFailedConfig"
    file.write_text(json.dumps(document)[:-2] + ",")
    results, env = tune_kernel(
        **tuning(cache=file, tune_params=SPACE | {"block_size_y": [1, 4, 3]})
    )
    times = dict(zip(blocks(results), (each["time"] for each in results), strict=True))
    assert (len(times), times[32, 1], times[256, 4]) == (12, 99, "CompilationFailedConfig")
    assert min(times[64, 1], env["best_config"]["time"]) > 1e-6  # The leaders are timed again.
    assert len(json.loads(file.read_text())["cache"]) == 16
    with pytest.raises(stenciltune.BadInputError, match="its problem_size is"):
        tune_kernel(**tuning(cache=file, problem_size=(300, 49)))


@needs_mock
def test_defines_replace_the_usual_macros(monkeypatch):
    def failing(text):
        monkeypatch.setenv("FAKE_GPU_BAD_SOURCE", text)
        defines = {"OFFSET": lambda p: p["block_size_y"] - 1, "AREA": "(block_size_x * 2)"}
        results, _ = tune_kernel(**tuning(defines=defines))
        failed = [each for each in results if "__error__" in each]
        assert all(each["time"] == "CompilationFailedConfig" for each in failed)
        return sorted(blocks(failed))

    assert failing("#define AREA (64 * 2)\n#define OFFSET 3\n") == [(64, 4)]
    assert failing("#define block_size_x") == []


@needs_driver
def test_a_wrong_candidate_is_left_out_with_a_warning(monkeypatch):
    monkeypatch.setenv("FAKE_GPU_FATES", "128x2=wrong")
    defines = {"OFFSET": "(block_size_x == 128 && block_size_y == 2)"}
    with pytest.warns(UserWarning, match="1 candidates were left out"):
        results, env = tune_kernel(**tuning(defines=defines))
    assert blocks(each for each in results if "__error__" in each) == [(128, 2)]
    assert "__error__" not in env["best_config"]


@needs_driver
def test_no_right_candidate_is_an_error_with_the_cause(monkeypatch):
    monkeypatch.setenv("FAKE_GPU_BAD_SOURCE", "OFFSET")
    with pytest.raises(stenciltune.Error, match="none of 12 candidates was right; compile-failed"):
        tune_kernel(**tuning(defines={}))


@needs_gpu
def test_run_kernel_returns_the_arguments_as_the_kernel_left_them():
    given = job(params={"block_size_x": 64, "block_size_y": 4}, defines={"OFFSET": "block_size_y"})
    to, image, width, _ = run_kernel(**given)
    np.testing.assert_array_equal(to, 2 * given["arguments"][1] + 4, strict=True)
    np.testing.assert_array_equal(image, given["arguments"][1])
    assert width == 300 and not given["arguments"][0].any()
    with pytest.raises(stenciltune.BadInputError, match="OFFSET"):
        run_kernel(**given | {"defines": {}})


@pytest.mark.parametrize(
    "function",
    [
        lambda p: p["a"] * p["b"] <= 64 and (p["kind"] == "x" or p["a"] % p["b"] == 0),
        lambda p: max(p["a"], 2 ** p["b"]) - 3 / p["b"],
        lambda p: p["a"] in (2, 3) or not 1 < p["b"] < 4,
        lambda p: {"x": 4, "it's": 8}[p["kind"]] * math.ceil(p["a"] / 3),
        lambda p: p["a"] if isinstance(p["kind"], str) else -1,
        lambda p: f"{p['kind']}{p['b']}",
        lambda p: int(np.prod(list(p.values())[:2]) * 7919).bit_count() % 2,
    ],
)
def test_a_function_and_its_expression_agree_everywhere(function):
    space = {"a": list(range(1, 60)), "b": list(range(1, 20)), "kind": ["x", "it's"]}
    expression = compile(expression_of(function, space), "", "eval")
    conditions = [compile(each, "", "eval") for each in conditions_of(function, space)]
    for point in itertools.product(*space.values()):
        values = dict(zip(space, point, strict=True))
        assert eval(expression, {}, values) == function(values)
        assert all(eval(each, {}, values) for each in conditions) == bool(function(values))


def test_arithmetic_is_not_tabulated():
    space = {name: range(1, 1000) for name in "abcd"}
    found = conditions_of(lambda p: p["a"] * p["b"] <= 1024 and p["c"] > p["d"], space)
    assert found == ["(((a * b) <= 1024) and (c > d))"]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"observers": [object()]}, NotImplementedError, "observers"),
        ({"verify": np.allclose}, NotImplementedError, "verify"),
        ({"lang": "OpenCL"}, NotImplementedError, "OpenCL"),
        ({"kernel_source": lambda _: SOURCE}, NotImplementedError, "kernel_source"),
        ({"strategy_options": {"popsize": 5}}, NotImplementedError, "popsize"),
        ({"kernel_source": "absent.cu"}, ValueError, "no file absent.cu"),
        ({"arguments": [3], "answer": None}, ValueError, "argument 0 is a int"),
        ({"answer": [None]}, ValueError, "answer has 1 items"),
        ({"answer": [np.zeros(3), None, None, None]}, ValueError, "answer 0"),
        ({"tune_params": {"block_size_x": 32}}, ValueError, "must be a list"),
        ({"restrictions": ["block_sizex > 1"]}, ValueError, "did you mean 'block_size_x'"),
        ({"objective": "speed"}, ValueError, "among the metrics"),
        ({"defines": {"A B": 1}}, ValueError, "cannot be a macro's name"),
    ],
)
def test_what_cannot_be_done_is_named(options, error, words):
    with pytest.raises(error, match=words):
        tune_kernel(**tuning(**options))
