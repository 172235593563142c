import dataclasses
import json
import os
import pickle
import re
import subprocess
import sys
import threading

import pytest
from conftest import HAS_GPU, ON_MOCK

import stenciltune


@pytest.fixture
def library(tmp_path):
    if not ON_MOCK and not HAS_GPU:
        pytest.skip("tuning needs a GPU or the mock")
    return stenciltune.Library(tmp_path / "results.db", worker=os.environ.get("TEST_WORKER"))


def test_describes_the_catalogue():
    assert "wave" in stenciltune.catalogue()
    described = stenciltune.stencil("conv3").description
    assert (described.inputs, described.outputs) == ({"src": "float32"}, {"dst": "float32"})
    assert (described.arguments, described.dimensions, described.steps) == ({"w": (3, 3)}, 2, 1)


def test_answers_as_the_command_does(command):
    query = [*command, "query", "sobel_x", "--size", "801x600", "--gpu", "T4", "--json"]
    printed = json.loads(subprocess.run(query, check=True, capture_output=True).stdout)
    for size in ["801x600", (801, 600)]:
        match = stenciltune.stencil("sobel_x").best(size, gpu="T4")
        assert (match.configuration, match.kind) == (printed["configuration"], printed["match"])
        assert match.block[0] == match.configuration["block_size_x"]


def test_tunes_and_then_finds_the_result(library):
    blur, heard = library.stencil("gaussian3"), []
    match = blur.tune((640, 480), budget=3, on_progress=heard.append)
    assert [progress.evaluated for progress in heard] == [1, 2, 3]
    assert (match.kind, match.tuned_size) == ("exact", (640, 480, 1))
    assert blur.best((640, 480), gpu=match.tuned_gpu) == match


def test_shows_a_bar_only_where_it_is_wanted(library, capsys):
    library.stencil("gaussian3").tune((640, 480), budget=2)
    assert capsys.readouterr().err == ""
    library.stencil("box5").tune((640, 480), budget=2, progress=True)
    assert re.search(r"box5: 100%.* 2 tried, best [0-9.e-]+ ms", capsys.readouterr().err)


def test_an_adjoint_is_tuned_and_pickled_like_any_stencil(library):
    by_image, by_weights = library.stencil("conv3").adjoints((640, 480), "src", "w")
    assert (list(by_image.description.outputs), len(by_weights.description.outputs)) == (
        ["d_src"],
        9,
    )
    match = by_image.tune((640, 480), budget=2)
    for twin in (library.stencil(by_image.config), pickle.loads(pickle.dumps(by_image))):
        assert twin.best((640, 480), gpu=match.tuned_gpu) == match


def test_imports_no_array_library():
    code = "import sys, stenciltune; stenciltune.stencil('box5'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    )
    assert {"torch", "jax", "cupy", "numpy"}.isdisjoint(loaded.stdout.split())


def test_a_match_shows_as_a_table_whose_text_stays_text():
    match = stenciltune.stencil("gaussian3").best("8192x8192", gpu="H100")
    assert "<th>tuned for</th><td>8192x8192x1 on NVIDIA H100" in match._repr_html_()
    assert "a &lt;b&gt;" in dataclasses.replace(match, fallback_reason="a <b>")._repr_html_()


def test_an_exception_from_the_callback_stops_tuning(library):
    def interrupt(_):
        raise KeyboardInterrupt

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        library.stencil("gaussian3").tune((640, 480), budget="1h", on_progress=interrupt)
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: stenciltune.stencil("gausian3"), "did you mean 'gaussian3'"),
        (lambda: stenciltune.stencil("box5\0.json"), "NUL"),
        (lambda: stenciltune.stencil({"Stencil": {}}), "Inputs"),
        (lambda: stenciltune.stencil("box5").best("wide"), "is not a size"),
        (lambda: stenciltune.stencil("box5").best((8, 0), gpu="H100"), "cannot be 0"),
        (lambda: stenciltune.stencil("box5").with_settings(block_size=8), "unknown parameter"),
    ],
)
def test_names_bad_input(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
