import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from xpuify import tunings
from xpuify.tunings import Tuning

FORMAT_1 = Path(__file__).with_name("data") / "tunings-1.tsv"


def tuning(name, choice="width=16", software="driver 1"):
    return Tuning("kernel", "A card", software, name, "1", "1 block of 32,1,1", "2.00", choice)


@pytest.fixture
def sample(store):
    store.parent.mkdir()
    shutil.copy(FORMAT_1, store)


def test_format_1_opens(sample, xpuify):
    kernel, untuned, operation = tunings.load()
    assert (kernel.name, kernel.choice, kernel.facts) == ("_Z4stepPfi", "width=16", "grid=256,1,1 value=1,0,00010000")
    assert (untuned.choice, operation.choice) == ("", "conv_forward.warps=2 implementation=triton")
    assert "  step, for 65 to 256 blocks of 64,1,1: specialise=yes width=16, 1.50x\n" in xpuify("tune", "--list").stdout


def test_a_tuning_replaces_only_its_own():
    tunings.update([tuning("a"), tuning("b"), tuning("a", software="driver 2")])
    tunings.update([tuning("a", "")])
    assert tunings.load() == [tuning("a", ""), tuning("b"), tuning("a", software="driver 2")]


def test_a_name_keeps_its_spaces_and_a_link_stays_a_link(store, tmp_path):
    store.parent.mkdir()
    store.symlink_to(tmp_path / "elsewhere")
    padded = tuning("a")._replace(device="xpuify rehearsal (Ryzen 7 Processor     )")
    tunings.update([padded])
    assert (tunings.load(), store.is_symlink()) == ([padded], True)


def test_writers_at_once_lose_nothing():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: tunings.update([tuning(str(name))]), range(24)))
    assert {each.name for each in tunings.load()} == set(map(str, range(24)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.integers(0, FORMAT_1.stat().st_size - 1), st.booleans())
def test_any_damage_is_noticed_and_the_file_is_kept(sample, store, capsys, place, cut):
    data = bytearray(FORMAT_1.read_bytes())
    data[place:] = b"" if cut else bytes([data[place] ^ 0x81]) + data[place + 1 :]
    store.write_bytes(data)
    tunings.tell.cache_clear()
    assert tunings.load() == []
    assert "set aside" in capsys.readouterr().err

    tunings.update([tuning("a")])
    assert tunings.load() == [tuning("a")]
    assert (store.parent / capsys.readouterr().err.split()[-1]).read_bytes() == data


def test_clearing_the_cache_loses_nothing(xpuify, tmp_path, monkeypatch):
    for name in "XPUIFY_DATA_DIR", "XPUIFY_CACHE_DIR", "XDG_DATA_HOME", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    tunings.update([tuning("a")])
    assert xpuify("cache", "clear").returncode == 0
    assert (tunings.load(), tunings.path().parent) == ([tuning("a")], tmp_path / ".local/share/xpuify")


def test_forgetting(sample, xpuify):
    assert xpuify("tune", "--forget", "no such kernel").returncode == 2
    assert xpuify("tune", "--forget", "st*").returncode == 0
    assert [each.name for each in tunings.load()] == ["copy", "causal_conv1d"]
