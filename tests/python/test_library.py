import dataclasses
import json
import os
import subprocess
import threading

import pytest

import stenciltune


@pytest.fixture
def library(tmp_path):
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
