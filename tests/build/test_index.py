"""NAME==VERSION, against an index in a folder."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

METADATA = "Metadata-Version: 2.1\nName: tiny\nVersion: 1\nRequires-Dist: other @ git+https://example.invalid/other\n"


@pytest.fixture
def build(xpuify, project, tmp_path):
    root = project({"PKG-INFO": METADATA, "setup.py": "import sys; sys.exit(f'setup.py ran for {sys.argv[1]}')"})
    sdist = Path(shutil.make_archive(tmp_path / "index/tiny/tiny-1", "gztar", root.parent, root.name))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": (tmp_path / "index").as_uri()}

    def build(release, checksum=hashlib.sha256(sdist.read_bytes()).hexdigest(), pip_conf=None, index=None):  # noqa: B008
        if index:
            environment["PIP_INDEX_URL"] = index.as_uri()
        if pip_conf:
            (tmp_path / "pip.conf").write_text(pip_conf)
            environment["PIP_CONFIG_FILE"] = str(tmp_path / "pip.conf")
        sdist.with_name("index.html").write_text(f'<a href="{sdist.name}#sha256={checksum}">{sdist.name}</a>')
        return xpuify("build", release, cwd=tmp_path, env=environment | {"XPUIFY_CACHE_DIR": str(tmp_path / "cache")})

    return build


def test_an_sdist_is_fetched_whatever_it_requires_and_runs_only_to_build(build):
    assert "setup.py ran for bdist_wheel" in build("Tiny==1").stderr


def test_an_sdist_from_one_index_is_not_taken_for_anothers(build, tmp_path):
    assert "setup.py ran" in build("tiny==1").stderr
    (tmp_path / "other").mkdir()
    assert "tiny==1 has no sdist" in build("tiny==1", index=tmp_path / "other").stderr


def test_a_release_that_is_missing_or_damaged_is_named(build):
    missing, damaged = build("tiny==2"), build("tiny==1", checksum="0" * 64)
    assert missing.returncode == 2 and "tiny==2 has no sdist at file:" in missing.stderr
    assert damaged.returncode == 1 and "Hash mismatch" in damaged.stderr and "Traceback" not in damaged.stderr


def test_no_index_is_guessed_when_pips_settings_cannot_be_read(build):
    built = build("tiny==1", pip_conf="no section")
    assert built.returncode == 1 and "`pip config list` failed" in built.stderr
