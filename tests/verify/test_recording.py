import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify.errors import InputError, XpuifyError
from xpuify.verify import folders, recording
from xpuify.verify.trace import Key, Kind

SAMPLE = Path(__file__).parent / "data" / "recordings" / "demo"
FILES = sorted(file.name for file in SAMPLE.iterdir())


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "copy")


def edit_index(folder, **changes):
    index = folder / folders.INDEX
    index.write_text(json.dumps(json.loads(index.read_text()) | changes))


def test_the_stored_sample_holds_an_extensions_calls_with_their_places_and_tensors():
    trace = recording.load(SAMPLE).trace

    call = trace.by_key()[Key(Kind.OUTPUT, "Snake/SnakeFunction/snake._C.forward", 0)]
    output = call.tensors["output"]
    assert (call.type, call.site) == ("extension", "__init__.py:11")
    assert (output.shape, output.dtype, output.device) == ((4, 8, 1000), "float32", "cuda:0")
    assert trace.counts[Kind.STEP, "optimizer"] == 301
    assert max(event.key.call for event in trace.events if event.key.kind is Kind.WEIGHTS) == 256


def test_it_is_json_and_safetensors_alone():
    for name in FILES:
        data = (SAMPLE / name).read_bytes()
        assert json.loads(data) if name.endswith(".json") else safetensors.deserialize(data)


def test_saving_what_was_loaded_loses_nothing(tmp_path):
    before = recording.load(SAMPLE)
    recording.save(before, tmp_path / "new" / "folder")
    after = recording.load(tmp_path / "new" / "folder")

    assert (after.trace.counts, after.trace.examples) == (before.trace.counts, before.trace.examples)
    for one, other in zip(before.trace.events, after.trace.events, strict=True):
        assert (one.key, one.parent, one.site, one.settings) == (other.key, other.parent, other.site, other.settings)
        for label, summary in one.tensors.items():
            assert np.array_equal(summary.numbers, other.tensors[label].numbers, equal_nan=True)


@settings(max_examples=30)
@given(name=st.sampled_from(FILES), share=st.floats(0, 0.99))
def test_a_truncated_file_is_refused(tmp_path_factory, name, share):
    folder = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("cut") / "copy")
    data = (folder / name).read_bytes()
    (folder / name).write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=r"is damaged: .*truncated.*copy it again"):
        recording.load(folder)


@pytest.mark.parametrize("name", FILES)
def test_a_missing_file_is_named(copy, name):
    (copy / name).unlink()
    with pytest.raises(InputError, match=name):
        recording.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    edit_index(copy, version=2, sha256=None)
    with pytest.raises(InputError, match=r"version 2, which is newer.*upgrade xpuify"):
        recording.load(copy)


@pytest.mark.parametrize("change", [{"version": "1"}, {"sha256": []}, {"environment": 3}, {"format": "other"}])
def test_a_malformed_index_is_refused(copy, change):
    edit_index(copy, **change)
    with pytest.raises(InputError):
        recording.load(copy)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_index_that_an_editor_saved_still_opens(copy, encoding):
    index = copy / folders.INDEX
    index.write_bytes(index.read_text().replace("\n", "\r\n").encode(encoding))
    assert recording.load(copy).trace.events


def test_it_never_writes_over_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="already holds something"):
        recording.save(recording.load(SAMPLE), tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    write = folders.write_atomically

    def until_the_disk_is_full(path, data):
        if path.name == recording.SUMMARIES:
            raise OSError(28, "No space left on device")
        write(path, data)

    monkeypatch.setattr(folders, "write_atomically", until_the_disk_is_full)
    with pytest.raises(XpuifyError, match=r"cannot write .*make room"):
        recording.save(recording.load(SAMPLE), tmp_path / "new")
    assert list(tmp_path.iterdir()) == []
