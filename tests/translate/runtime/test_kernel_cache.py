import shutil

import pytest

NO_PYTHON = {"PYTHONHOME": "/nonexistent"}


@pytest.fixture
def program(build):
    return build("shift.cu"), "1", "plain"


def entries(cache_folder, kind):
    return [path for path in (cache_folder / kind).rglob("*") if path.is_file()]


def test_racing_first_runs_leave_a_cache_that_needs_no_python(start, run, program, cache_folder):
    racers = [start(*program) for _ in range(2)]
    assert [racer.communicate() for racer in racers] == [("1 right\n", "")] * 2
    assert cache_folder.stat().st_mode & 0o077 == 0

    files = entries(cache_folder, "kernels") + entries(cache_folder, "native")
    assert len(files) == 2
    written = [file.stat().st_mtime_ns for file in files]
    warm = run(*program, **NO_PYTHON)
    assert (warm.stdout, warm.stderr) == ("1 right\n", "")
    assert [file.stat().st_mtime_ns for file in files] == written


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:-9] + b"different"], ids=["cut", "changed"]
)
def test_damaged_entries_are_made_again(run, program, warm_cache, damage):
    damaged = {
        file: damage(file.read_bytes()) for file in entries(warm_cache, "kernels") + entries(warm_cache, "native")
    }
    for file, data in damaged.items():
        file.write_bytes(data)
    assert run(*program).stdout == "1 right\n"
    assert [file.read_bytes() == data for file, data in damaged.items()] == [False, False]


def test_a_cache_that_cannot_be_written_costs_only_time(run, program, warm_cache):
    for kind in "kernels", "native":  # Permissions would not stop root.
        shutil.rmtree(warm_cache / kind)
        (warm_cache / kind).touch()
    done = run(*program)
    assert done.stdout == "1 right\n"
    assert "each run compiles its kernels" in done.stderr


def test_no_code_is_loaded_from_a_cache_that_others_can_write_in(run, program, warm_cache):
    warm_cache.chmod(0o777)
    assert run(*program, **NO_PYTHON).stdout == "cudaErrorInvalidKernelImage\n"


def test_a_kernel_that_cannot_be_compiled_is_an_error_that_names_it(run, program):
    done = run(*program, **NO_PYTHON)
    assert done.stdout == "cudaErrorInvalidKernelImage\n"
    assert "could not compile the kernel shift(int*, int const*, int)" in done.stderr
