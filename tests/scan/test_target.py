import hashlib
import io
import os
import stat
import subprocess
import tarfile
import zipfile

import pytest

from xpuify.errors import InputError
from xpuify.scan import archive
from xpuify.scan.target import opened


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Add files")
    return git(folder, "rev-parse", "HEAD")


def files(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())


def pack(path, members):
    """Members are names of plain files, or (name, tar type) pairs."""
    if path.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(path, "w") as packed:
            for name in members:
                packed.writestr(name, "x = 1")
        return str(path)
    with tarfile.open(path, "w:gz") as packed:
        for member in members:
            name, kind = (member, tarfile.REGTYPE) if isinstance(member, str) else member
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.size = kind, "../elsewhere", 5 * (kind == tarfile.REGTYPE)
            packed.addfile(entry, io.BytesIO(b"x = 1"))
    return str(path)


def refusal(target):
    with pytest.raises(InputError) as caught, opened(str(target), print):
        pass
    return str(caught.value)


def test_a_folder_and_a_file_are_read_in_place(project):
    root = project({"a.py": "", "sub/b.py": ""})
    head = commit(root)
    with opened(str(root / "sub"), pytest.fail) as target:
        assert (target.root, target.only, target.revision) == (root / "sub", None, head)
    with opened(str(root / "a.py"), pytest.fail) as target:
        assert (target.root, target.only, target.revision) == (root, root / "a.py", head)


def test_an_untracked_folder_does_not_borrow_the_commit_around_it(project):
    root = project({"a.py": ""})
    commit(root)
    (root / "download").mkdir()
    with opened(str(root / "download"), pytest.fail) as target:
        assert target.revision == ""


def test_finding_a_revision_runs_nothing_that_the_folder_configures(project, tmp_path):
    root = project({"a.py": ""})
    commit(root)
    tree = git(root, "rev-parse", "HEAD^{tree}")
    (root / ".git/objects" / tree[:2] / tree[2:]).unlink()  # A partial clone would fetch it.
    marker = f"touch {tmp_path}/ran; false"
    settings = {"core.fsmonitor": marker, "core.pager": marker, "remote.origin.uploadpack": marker}
    for name, value in {**settings, "remote.origin.url": str(root), "remote.origin.promisor": "true"}.items():
        git(root, "config", name, value)
    with opened(str(root), pytest.fail):
        assert not (tmp_path / "ran").exists()


def test_a_url_is_cloned_shallowly_to_an_announced_place(project):
    root = project({"a.py": ""})
    first = commit(root)
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{first},third_party/cutlass")
    git(root, "commit", "-m", "Add a submodule")
    said = []
    with opened(f"git+{root.as_uri()}", said.append) as target:
        assert str(target.root) in said[0]
        assert (target.root / "a.py").exists()
        assert git(target.root, "rev-list", "HEAD") == target.revision == git(root, "rev-parse", "HEAD")
        assert [each.path for each in target.skipped] == ["third_party/cutlass"]
    assert not target.root.exists()


def test_cloning_runs_no_filter_or_hook_and_leaves_the_users_index_alone(project, tmp_path, monkeypatch):
    root = project({"a.py": "x = 1", ".gitattributes": "* filter=mark"})
    commit(root)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        (tmp_path / hook).write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        (tmp_path / hook).chmod(0o755)
    (tmp_path / "config").write_text(
        f'[filter "mark"]\nsmudge = touch {tmp_path}/ran\n[core]\nhooksPath = {tmp_path}\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "ran"))
    with opened(root.as_uri(), print) as target:
        assert (target.root / "a.py").read_text() == "x = 1"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "members", "unpacked"),
    [
        ("p-1.tar.gz", [("p-1", tarfile.DIRTYPE), "p-1/setup.py", "p-1/p/a.py"], ["p/a.py", "setup.py"]),
        ("p.tgz", ["./p/a.py"], ["a.py"]),
        ("p-1-py3-none-any.whl", ["p/a.py", "p-1.dist-info/METADATA"], ["p-1.dist-info/METADATA", "p/a.py"]),
        ("mac.zip", ["p/", "p/a.py", "__MACOSX/p/._a.py"], ["a.py"]),
        ("windows.zip", ["p\\sub\\a.py", "p\\b.py"], ["b.py", "sub/a.py"]),
        ("one.zip", ["a.py"], ["a.py"]),
    ],
)
def test_archives_are_unpacked_from_their_top_folder(tmp_path, name, members, unpacked):
    with opened(pack(tmp_path / name, members), print) as target:
        assert (files(target.root), target.skipped) == (unpacked, [])
        assert target.revision == "sha256:" + hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
    assert not target.root.exists()


@pytest.mark.parametrize(
    ("member", "path", "reason"),
    [
        ("../out.py", "../out.py", "leads out"),
        ("p/../../out.py", "../../out.py", "leads out"),
        ("{tmp}/out.py", "{tmp}/out.py", "leads out"),
        ("C:\\out.py", "C:\\out.py", "leads out"),
        (("p/soft", tarfile.SYMTYPE), "soft", "link"),
        (("p/hard", tarfile.LNKTYPE), "hard", "link"),
        (("p/pipe", tarfile.FIFOTYPE), "pipe", "pipe"),
        (("p/disk", tarfile.BLKTYPE), "disk", "device"),
        ("p/a.py", "a.py", "clashes"),
        ("p/a.py/b.py", "a.py/b.py", "clashes"),
        ("p/" + "n" * 300, "n" * 300, "cannot be written"),
        ("p/" + "d/" * 200 + "a", "d/" * 200 + "a", "deep"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unsafe_members_are_named_and_left_out(tmp_path, member, path, reason):
    member = member.format(tmp=tmp_path) if isinstance(member, str) else member
    with opened(pack(tmp_path / "p.tar.gz", ["p/a.py", member]), print) as target:
        [skipped] = target.skipped
        assert skipped.path == path.format(tmp=tmp_path)
        assert reason in skipped.reason
        assert list(target.root.iterdir()) == [target.root / "a.py"]
    assert files(tmp_path) == ["p.tar.gz"]


def test_a_link_in_a_zip_is_left_out(tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as packed:
        packed.writestr(link, "../elsewhere")
    with opened(str(tmp_path / "p.zip"), print) as target:
        assert (files(target.root), [each.path for each in target.skipped]) == ([], ["link"])


@pytest.mark.parametrize(
    ("kind", "cause"), [(tarfile.REGTYPE, "holds more than 256 MiB"), (tarfile.XHDTYPE, "a header of")]
)
def test_a_bomb_is_refused_by_its_header(tmp_path, kind, cause):
    entry = tarfile.TarInfo("zeros")
    entry.type, entry.size = kind, 1 << 32
    (tmp_path / "bomb.tar").write_bytes(entry.tobuf())
    assert cause in refusal(tmp_path / "bomb.tar")


def test_too_many_members_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_MEMBERS", 2)
    assert "more than 2 members" in refusal(pack(tmp_path / "p.zip", ["a", "b", "c"]))


@pytest.mark.parametrize("name", ["p.zip", "p.tar.gz"])
@pytest.mark.parametrize("kept", [0, 0.1, 0.6])
def test_a_truncated_archive_is_refused(tmp_path, name, kept):
    path = tmp_path / name
    pack(path, [f"p/{number}.py" for number in range(200)])
    os.truncate(path, int(path.stat().st_size * kept))
    assert "Cannot unpack" in refusal(path)


def test_what_cannot_be_opened_is_refused_with_its_cause(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    assert "No such file" in refusal(tmp_path / "missing")
    assert "pipe" in refusal(tmp_path / "pipe")
    assert "Cannot open" in refusal(tmp_path / "loop")
    assert "Cannot clone" in refusal((tmp_path / "missing").as_uri())
    assert "hunter" not in refusal(f"file://ann:hunter@{tmp_path}/missing")
