from concurrent.futures import ThreadPoolExecutor

import pytest

from xpuify import cache


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("XPUIFY_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_entry_is_made_once_however_many_ask(root):
    made = []
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: cache.entry("kind", "name", made.append), range(8)))
    assert (folders, len(made)) == ({root / "kind/name"}, 1)
    assert root.stat().st_mode & 0o777 == 0o700


def test_a_failure_leaves_no_entry(root):
    def fail(folder):
        (folder / "half").touch()
        raise ValueError

    with pytest.raises(ValueError):
        cache.entry("kind", "name", fail)
    assert list(cache.entry("kind", "name", lambda folder: None).iterdir()) == []


def test_show_and_clear(xpuify):
    entry = cache.entry("kind", "name", lambda folder: (folder / "data").write_bytes(bytes(2_000_000)))
    assert "2.0 MB  kind" in xpuify("cache").stdout
    assert xpuify("cache", "clear").returncode == 0
    assert not entry.exists()


def test_a_folder_that_was_the_users_is_never_cleared(xpuify, root):
    (root / "thesis").mkdir(parents=True)
    assert xpuify("cache", "clear").returncode == 2
    assert (root / "thesis").exists()
