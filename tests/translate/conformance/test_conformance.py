import pytest

from xpuify.translate import conformance
from xpuify.translate.conformance import Program


@pytest.mark.parametrize("program", conformance.programs(), ids=lambda program: program.name)
def test_prints_what_it_prints_under_cuda(program):
    outcome = conformance.run(program, "rehearsal")
    assert outcome.status == "passed", outcome.detail


def test_there_are_a_hundred_programs_and_each_has_a_recording():
    programs = conformance.programs()
    assert len(programs) >= 100
    assert [program.name for program in programs if not program.recording.read_text()] == []


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ('puts("two");', "-one\n+two"),
        ('puts("one"); return 3;', "exit status 3"),
        ("nonsense", "did not build"),
    ],
)
def test_a_difference_is_a_failure(tmp_path, body, detail):
    (tmp_path / "wrong.cu").write_text(f"#include <cstdio>\nint main() {{ {body} }}")
    (tmp_path / "wrong.out").write_text("one\n")
    outcome = conformance.run(Program(tmp_path / "wrong.cu"), "rehearsal")
    assert outcome.status == "failed"
    assert detail in outcome.detail


def test_programs_are_chosen_by_area_or_by_name():
    area = {program.name for program in conformance.programs(["runtime"])}
    assert "runtime/memset" in area
    assert all(name.startswith("runtime/") for name in area)
    assert [program.name for program in conformance.programs(["runtime/memset"])] == ["runtime/memset"]
