import ast

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from xpuify.translate.extension import loading, sources, standards, wheels


@given(
    st.sampled_from(["", "#!/usr/bin/python\n", "# coding: latin-1\n"]),
    st.sampled_from(["", '"""Café\nau lait."""\n', "'One line'  # And a comment.\n"]),
    st.sampled_from(["", "from __future__ import (\n    annotations,\n)\n"]),
    st.sampled_from(["", "import os\n", "@staticmethod\ndef f(): pass\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_the_version_check_comes_first_and_changes_nothing_else(comment, docstring, future, body, newline, ended):
    text = (comment + docstring + future + body).removesuffix("" if ended else "\n").replace("\n", newline)
    source = text.encode("latin-1" if "latin" in comment else "utf-8-sig" if ended else "utf-8")
    changed = ast.parse(wheels.starting_with("check()", source))
    assert ast.unparse(changed.body.pop(bool(docstring) + bool(future))) == "check()"
    assert ast.dump(changed) == ast.dump(ast.parse(source))


def test_the_copy_leaves_out_old_builds_and_has_no_link_back(project, tmp_path):
    root = project({"setup.py": "", "build/temp.linux-x86_64-cpython-311/a.o": "", "env/pyvenv.cfg": "", "src/a.h": ""})
    (root / "include").symlink_to(root / "src")
    copy = sources.copy(root, tmp_path / "copy")
    assert sorted(path.name for path in copy.iterdir()) == ["include", "setup.py", "src"]
    assert (copy / "include").resolve() == copy / "src"


def test_a_wheel_from_another_xpuify_says_so_and_is_not_taken_for_a_missing_package():
    with pytest.raises(loading.StaleBuild, match=r"tiny was built for xpuify 0\.0\.1, .* build it again") as raised:
        loading.activate("tiny", torch=torch.__version__, xpuify="0.0.1")
    assert not isinstance(raised.value, ImportError)


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        ("-std=c++14 -O3", "-std=c++17 -O3"),
        ("--std c++11 -Xcompiler=-fPIC,-std=gnu++1y", "--std c++17 -Xcompiler=-fPIC,-std=gnu++17"),
        ("-std=c++98 -std=c++03", "-std=c++17 -std=c++17"),
        ("-std=c++17 -std=c++2a -std=c++2b -std=c11 -Ic++11 c++11.cpp", None),
    ],
)
def test_only_too_old_a_standard_is_raised(asked, given):
    assert standards.at_least(17, asked.split()) == (given or asked).split()
