import subprocess


def test_the_runtime_serves_a_program_from_before_main_until_after_it(run, build):
    done = run(build("lifetime.cu"))
    assert done.stdout.splitlines() == [
        "early allocation: cudaSuccess",
        "child: cudaErrorInitializationError",
        "from the kernel",
        "late free: cudaSuccess",
    ]
    assert (done.returncode, done.stderr) == (0, "")


def test_a_program_and_the_libraries_that_it_loads_share_one_runtime(run, build):
    library = build("-shared", "-Xcompiler", "-fPIC", "embedded_kernels.cu")
    done = run(build("plugin_user.cpp"), library)
    assert (done.stdout, done.returncode) == ("cudaSuccess 3\ncudaSuccess 5\n", 0)


def test_a_program_needs_no_library_from_the_cache(build):
    assert "xpuify_runtime" not in subprocess.check_output(["readelf", "--dynamic", build("lifetime.cu")], text=True)
