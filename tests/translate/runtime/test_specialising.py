import re


def requests(warm_cache):
    """The facts of each variant that was compiled, shortest first."""
    files = [path for path in (warm_cache / "kernels").rglob("*") if path.is_file()]
    return sorted((re.search(rb"request \S+ (.*)", file.read_bytes())[1].decode() for file in files), key=len)


def test_guards_catch_every_kind_of_change_and_builds_are_bounded(run, build, warm_cache):
    changes = ["2", "grid", "2", "alignment", "2", "overlap", "2", "value"]
    done = run(build("shift.cu"), "10", "plain", *changes * 4, "2", "plain", XPUIFY_SPECIALISE="now")
    assert done.stdout == "44 right\n"
    base, specialised = requests(warm_cache)
    assert base == "block=32,1,1"
    assert specialised == "block=32,1,1 grid=2,1,1 value=2,0,04000000 aligned distinct"


def test_a_second_build_keeps_the_facts_that_still_hold(run, build, warm_cache):
    done = run(build("shift.cu"), "10", "plain", "10", "overlap", "20", "value", XPUIFY_SPECIALISE="now")
    assert done.stdout == "40 right\n"
    assert [request.split()[-1] for request in requests(warm_cache)] == ["block=32,1,1", "aligned", "distinct"]


def test_only_a_busy_kernel_is_specialised_and_the_next_run_reuses_that(run, build, warm_cache):
    assert run(build("shift.cu"), "50", "plain").stdout == "50 right\n"
    assert run(build("shift.cu"), "1010", "plain", XPUIFY_SPECIALISE="0").stdout == "1010 right\n"
    assert len(requests(warm_cache)) == 1

    exits_while_compiling = run(build("shift.cu"), "1010", "plain")
    assert (exits_while_compiling.stdout, exits_while_compiling.returncode) == ("1010 right\n", 0)
    assert len(requests(warm_cache)) == 2
    warm = run(build("shift.cu"), "1010", "plain", PYTHONHOME="/nonexistent")
    assert (warm.stdout, warm.stderr) == ("1010 right\n", "")
