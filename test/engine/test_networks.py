"""Exported networks: the cache, a user's folder, and what is said when either cannot be used."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ssr_tracking_ros import SettingError, TrackerError
from ssr_tracking_ros.engine.networks.runtime import open_session, wants_cuda
from ssr_tracking_ros.engine.networks.store import MANIFEST, Export, find
from ssr_tracking_ros.engine.segmenter.network import SegmenterSettings, load_network

EXPORTER = """
import os, pathlib, time

def export(folder, weights, text):
    with pathlib.Path(__file__).with_name("runs").open("a") as runs:
        runs.write("x")
    (folder / "model.onnx").write_text(text + (pathlib.Path(weights).read_text() if weights else ""))
    if text == "crash":
        os._exit(9)
    if text == "import":
        import absent_library
    time.sleep(0.2 * (text == "slow"))
    return {"process": os.getpid()}
"""
TOY = Export("toy", 1, "toy_exporter", ("net",))


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Gives `TOY` its exporter and an empty cache. Returns how to count the exports."""
    (tmp_path / "toy_exporter.py").write_text(EXPORTER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda: len((tmp_path / "runs").read_text())


@pytest.fixture
def folder(runs, tmp_path):
    shutil.copytree(find(TOY, "").folder, tmp_path / "my models" / "toy")
    return tmp_path / "my models"


def model(exported):
    return (exported.folder / "model.onnx").read_text()


def test_first_uses_at_once_make_one_export_in_another_process(runs):
    with ThreadPoolExecutor(3) as pool:  # the lock is on a file, so it parts threads as it does processes
        found = list(pool.map(find, [replace(TOY, arguments=("slow",))] * 3, [""] * 3))
    assert runs() == 1 and {model(each) for each in found} == {"slow"}
    assert found[0].facts["process"] != os.getpid()


def test_changed_weights_or_a_changed_exporter_are_exported_again(runs, tmp_path):
    weights = tmp_path / "model.safetensors"
    for text in "one", "two", "one":
        weights.write_text(text)
        assert model(find(TOY, str(weights))) == "net" + text
    assert runs() == 2
    (tmp_path / "toy_exporter.py").write_text(EXPORTER.replace("(text +", "(text.upper() +"))
    assert model(find(TOY, str(weights))) == "NETone"


def test_an_export_removes_entries_that_have_long_been_unused_and_nothing_else(runs):
    stale, used, new = (replace(TOY, arguments=(text,)) for text in ("stale", "used", "new"))
    folders = [find(each, "").folder for each in (stale, used)]
    folders.append(shutil.copytree(folders[0], folders[0].with_name("toy")))
    for each in folders:
        os.utime(each, (0, 0))
    find(used, "")
    find(new, "")
    assert [each.exists() for each in folders] == [False, True, True]


def test_a_damaged_cache_is_exported_again(runs):
    (find(TOY, "").folder / "model.onnx").write_text("nut")
    assert model(find(TOY, "")) == "net"


def test_it_works_where_no_cache_can_be_written(runs, tmp_path):
    (tmp_path / "cache").write_text("a file, since root can write in any folder")
    assert model(find(TOY, "")) == "net"


@pytest.mark.parametrize(("text", "advice"), [("crash", "status 9"), ("import", r"needs absent_library.*\[deep\]")])
def test_a_failed_export_says_what_to_do_and_leaves_nothing(runs, tmp_path, text, advice):
    with pytest.raises(TrackerError, match=advice):
        find(replace(TOY, arguments=(text,)), "")
    assert [each.name for each in (tmp_path / "cache" / "ssr_tracking_ros").iterdir()] == [".lock"]


def test_a_folder_needs_no_exporter(folder):
    assert model(find(replace(TOY, exporter="absent_library"), str(folder))) == "net"


def test_the_folder_of_one_network_may_be_named_itself(folder):
    assert model(find(TOY, str(folder / "toy"))) == "net"


@pytest.mark.parametrize(
    ("harm", "fault"),
    [
        (lambda toy: (toy / "model.onnx").write_text("ne"), "model.onnx is damaged"),
        (lambda toy: (toy / "model.onnx").unlink(), "cannot read .*model.onnx"),
        (lambda toy: (toy / MANIFEST).write_text("[]"), "manifest.json is damaged"),
        (lambda toy: (toy / MANIFEST).write_bytes(b"\xff{"), "manifest.json is damaged"),
        (lambda toy: (toy / MANIFEST).write_text(json.dumps({"version": 0})), "another version"),
        (lambda toy: toy.rename(toy.with_name("other")), "does not hold toy, only other"),
        (shutil.rmtree, "does not hold toy:"),
    ],
)
def test_a_harmed_folder_is_refused_with_the_command_that_mends_it(folder, harm, fault):
    harm(folder / "toy")
    with pytest.raises(SettingError, match=f"{fault}.*ssr-tracking export"):
        find(TOY, str(folder))


def test_weights_that_do_not_exist_are_refused():
    with pytest.raises(SettingError, match="not a file or a folder"):
        find(TOY, "absent/models")


def test_cuda_is_refused_and_auto_is_the_cpu_where_there_is_no_gpu():
    pytest.importorskip("onnx", reason="needs the [segment] extra")
    if wants_cuda("auto"):
        pytest.skip("this ONNX Runtime may find a GPU")
    with pytest.raises(SettingError, match="set device to cpu"):
        load_network(SegmenterSettings(device="cuda"))
    assert not load_network(SegmenterSettings(device="auto")).on_gpu


def test_the_cuda_of_pip_is_loaded_before_a_session_and_only_for_a_gpu(monkeypatch, capsys):
    library, calls = pytest.importorskip("onnxruntime", reason="needs the [segment] extra"), []
    monkeypatch.setattr(library, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(library, "preload_dlls", lambda: calls.append("load") or print("no cuDNN"))
    monkeypatch.setattr(library, "InferenceSession", lambda *_, providers: calls.append(providers[0]))
    for device in ("cpu", "auto"):
        open_session("model.onnx", device)
    assert calls == ["CPUExecutionProvider", "load", "CUDAExecutionProvider"]
    assert capsys.readouterr() == ("", "no cuDNN\n")


def test_without_onnx_runtime_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(TrackerError, match=r"needs onnxruntime.*pip install"):
        load_network(SegmenterSettings(weights="unseen"))


def test_weights_of_something_else_are_refused(runs, tmp_path):
    pytest.importorskip("onnx", reason="needs the [segment] extra")
    (tmp_path / "empty.safetensors").write_bytes((2).to_bytes(8, "little") + b"{}")
    with pytest.raises(SettingError, match=r"does not hold the weights of sam2\.1-hiera-tiny"):
        load_network(SegmenterSettings(weights=str(tmp_path / "empty.safetensors")))


def test_no_network_and_no_copy_says_what_to_do(runs, tmp_path, monkeypatch):
    pytest.importorskip("onnx", reason="needs the [segment] extra")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    code = "from ssr_tracking_ros.engine.segmenter.network import *; load_network(SegmenterSettings())"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "TrackerError: could not download" in said and "set weights to its path" in said
