import contextlib
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify.scan import binary
from xpuify.scan.binary import is_binary_candidate, read_binary
from xpuify.scan.source import Unreadable

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Real ELF files, linked to empty libraries that have NVIDIA's names."""
    folder = tmp_path_factory.mktemp("built")

    def build(name, code, *flags):
        command = [
            "c++",
            "-x",
            "c++",
            "-",
            "-x",
            "none",
            "-fPIC",
            "-nostdlib",
            "-Wl,--no-as-needed",
            *flags,
            "-o",
            name,
        ]
        subprocess.run(command, input=code, text=True, cwd=folder, check=True)

    for name in ("libcudart.so.12", "libcudnn-1a2b3c4d.so.9", "libbarracuda.so"):
        build(name, "", "-shared", f"-Wl,-soname,{name}")
    build("linked.so", "", "-shared", "libcudart.so.12")
    build("bundled.so", "", "-shared", "libcudnn-1a2b3c4d.so.9")
    build("mentions.so", 'const char* text = "libcudart.so.12 .nv_fatbin";', "-shared", "libbarracuda.so")
    build("fat.o", '__attribute__((section(".nv_fatbin"))) int kernels = 1;', "-c")
    subprocess.run(["ar", "rc", "libfat.a", "fat.o"], cwd=folder, check=True)
    return folder


def subjects(path):
    return [hit.subject for hit in read_binary(path)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("linked.so", ["libcudart.so.12"]),
        ("bundled.so", ["libcudnn-1a2b3c4d.so.9"]),
        ("fat.o", ["embedded kernels"]),
        ("libfat.a", ["embedded kernels"]),
        ("mentions.so", []),
    ],
)
def test_compiled_files(built, name, expected):
    assert is_binary_candidate(name)
    assert subjects(built / name) == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.pyd", b"MZ\0KERNEL32.dll\0\1\0cudart64_110.dll\0", ["cudart64_110.dll"]),
        ("a.DLL", b"MZ\0nvcuda.dll\0", ["nvcuda.dll"]),
        ("a.dll", b"MZ\0barracuda.dll\0", []),
        ("a.cubin", b"\x7fELF", [".cubin"]),
        ("a.ptx", b"// Kernels\n.version 8.0\n.target sm_80\n", [".ptx"]),
        ("a.ptx", ".version 8.0\n".encode("utf-16"), [".ptx"]),
        ("book.ptx", b"<pretext/>", []),
        ("a.engine", b"\x02\0\0\0{}ftrt", [".engine"]),
        ("a.engine", LFS_POINTER, [".engine"]),
        ("theme.engine", b"<?php", []),
        ("a.plan", b"ptrt\0\0", [".plan"]),
        ("terraform.plan", b"PK\3\4\0", []),
        ("libscript.so.1.2", b"INPUT(libc.so.6)", []),
        ("empty.so", b"", []),
    ],
)
def test_other_files(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content)
    assert is_binary_candidate(name)
    assert subjects(tmp_path / name) == expected


@pytest.mark.parametrize("chunk", range(5, 12))
def test_a_name_is_found_across_chunks(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(binary, "_CHUNK_BYTES", chunk)
    (tmp_path / "a.dll").write_bytes(b"MZ" + bytes(100) + b"cublas64_12.dll\0barracuda.dll" + bytes(100))
    assert [hit.note for hit in read_binary(tmp_path / "a.dll")] == ["Found in it: cublas64_12.dll."]


@pytest.mark.parametrize(("content", "reason"), [(LFS_POINTER, "Git LFS"), (b"\x7fELF\2\1", "damaged")])
def test_what_cannot_be_read_says_why(tmp_path, content, reason):
    (tmp_path / "a.so").write_bytes(content)
    with pytest.raises(Unreadable, match=reason):
        read_binary(tmp_path / "a.so")


@settings(max_examples=60)
@given(st.dictionaries(st.integers(-900, 400), st.integers(0, 255), min_size=1, max_size=30))
def test_damage_gives_a_finding_or_a_reason(built, damage):
    content = bytearray((built / "linked.so").read_bytes())
    for offset, byte in damage.items():
        content[offset] = byte
    (built / "damaged.so").write_bytes(content)
    with contextlib.suppress(Unreadable):
        assert subjects(built / "damaged.so") in ([], ["libcudart.so.12"], ["embedded kernels"])
