import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from xpuify import cache
from xpuify.errors import XpuifyError

NAME = cache.key("name")


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XPUIFY_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_entry_is_made_once_however_many_ask(root):
    made = []
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: cache.entry("headers", NAME, made.append), range(8)))
    assert (folders, len(made)) == ({root / "headers" / NAME}, 1)
    assert root.stat().st_mode & 0o777 == 0o700


def test_a_failure_leaves_no_entry(root):
    def fail(folder):
        (folder / "half").touch()
        raise ValueError

    with pytest.raises(ValueError):
        cache.entry("headers", NAME, fail)
    assert list(cache.entry("headers", NAME, lambda folder: None).iterdir()) == []


def test_show_and_clear(xpuify):
    entry = cache.entry("headers", NAME, lambda folder: (folder / "data").write_bytes(bytes(2_000_000)))
    assert "2.0 MB  headers" in xpuify("cache").stdout
    assert xpuify("cache", "clear").returncode == 0
    assert not entry.exists()


def test_a_folder_that_was_the_users_is_never_cleared(xpuify, root):
    (root / "thesis").mkdir(parents=True)
    assert xpuify("cache", "clear").returncode == 2
    assert (root / "thesis").exists()


def aged(name, hours, kind="headers"):
    """As a process that has ended left it."""
    folder = cache.directory() / kind / cache.key(name)
    folder.mkdir(parents=True)
    (folder / "data").write_text(name.ljust(1_000_000))
    for path in folder / "data", folder:
        os.utime(path, (time.time() - hours * 3600,) * 2)
    return folder


def trimmed(root, monkeypatch, gigabytes):
    monkeypatch.setenv("XPUIFY_CACHE_GB", str(gigabytes))
    for tag in root.glob("CACHEDIR.TAG"):
        os.utime(tag, (0, 0))
    return sorted(path.read_text().strip() for path in cache.directory().glob("*/*/data"))


def test_what_was_used_longest_ago_goes_first(root, monkeypatch):
    for name, hours in {"a": 50, "b": 40, "c": 30, "d": 20}.items():
        aged(name, hours)
    cache.entry("headers", cache.key("a"), None)
    assert trimmed(root, monkeypatch, 0.0025) == ["a", "d"]


def test_what_may_be_in_use_is_not_trimmed(root, monkeypatch):
    aged("running", 0.5)
    os.utime(aged("building", 9) / "data")
    aged("idle", 2)
    aged("linked to", 1000, "bridge")
    held = aged("held", 9)
    os.utime(cache.entry("headers", held.name, None), (0, 0))
    assert trimmed(root, monkeypatch, 0) == ["building", "held", "linked to", "running"]


@pytest.mark.parametrize("place", ["datasets/" + NAME, "kernels/thesis"])
def test_what_the_user_puts_there_later_is_neither_trimmed_nor_cleared(xpuify, root, monkeypatch, place):
    mine = aged("mine", 1000, place.partition("/")[0]).rename(root / place)
    aged("ours", 1000, "kernels")
    assert trimmed(root, monkeypatch, 0) == ["mine"]
    assert (xpuify("cache", "clear").returncode, (mine / "data").exists()) == (0, True)


def test_a_users_own_folder_of_kernels_is_not_taken_for_a_cache(xpuify, root):
    (root / "kernels").mkdir(parents=True)
    (root / "kernels/saxpy.cu").touch()
    assert xpuify("cache", "clear").returncode == 2
    assert [path.name for path in root.rglob("*")] == ["kernels", "saxpy.cu"]


def test_a_folder_that_was_the_users_is_never_trimmed(root, monkeypatch):
    (root / "thesis").mkdir(parents=True)
    aged("old", 1000)
    assert trimmed(root, monkeypatch, 0) == ["old"]


def test_a_cache_that_a_built_program_began_is_ours(xpuify, root):
    (root / "native").mkdir(parents=True)
    (root / "native" / NAME).touch()
    assert xpuify("cache", "clear").returncode == 0
    assert not (root / "native" / NAME).exists()


@pytest.mark.parametrize("limit", ["lots", "-1", "nan", "inf"])
def test_a_limit_must_be_a_size(xpuify, monkeypatch, limit):
    monkeypatch.setenv("XPUIFY_CACHE_GB", limit)
    result = xpuify("cache")
    assert (result.returncode, "XPUIFY_CACHE_GB is" in result.stderr) == (2, True)


def test_a_folder_that_others_can_write_in_is_made_private_or_refused(root):
    root.mkdir()
    root.chmod(0o777)
    assert cache.directory().stat().st_mode & 0o777 == 0o700
    root.chmod(0o777)
    with pytest.raises(XpuifyError, match="another user can write"):
        cache.directory()


def test_a_full_disk_is_named_and_leaves_no_entry(root):
    with pytest.raises(XpuifyError, match=r"No space left on device.*XPUIFY_CACHE_DIR"):
        cache.entry("headers", NAME, lambda folder: Path("/dev/full").write_bytes(b"data"))
    assert not (root / "headers" / NAME).exists()


def test_an_entry_whose_maker_was_killed_is_made_again(root):
    dying = "lambda folder: ((folder / 'half').touch(), os.kill(os.getpid(), 9))"
    code = f"import os; from xpuify import cache; cache.entry('headers', {NAME!r}, {dying})"
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert [path.name for path in cache.entry("headers", NAME, lambda new: (new / "whole").touch()).iterdir()] == [
        "whole"
    ]


def test_a_tag_that_a_full_disk_left_empty_still_counts(xpuify, root):
    entry = aged("old", 1)
    (root / "CACHEDIR.TAG").write_text("")
    assert (xpuify("cache", "clear").returncode, entry.exists()) == (0, False)
