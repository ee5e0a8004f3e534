"""What cannot be translated is refused at build time, at the user's line, with the way round it."""

import pytest

from xpuify.translate.frontend import Settings, check

# Each is the body of one kernel, on one line.
REFUSED = {
    'asm volatile("wgmma.fence.sync.aligned;");': ("wgmma.fence", "oneMKL"),
    'asm volatile("cp.async.bulk.commit_group;");': ("TMA", "ordinary loads"),
    'asm volatile("barrier.cluster.arrive;");': ("cluster", "global memory"),
    'asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(*p) : "l"(p));': ("tensor-core", "wmma"),
    'asm volatile("bar.sync 1, 64;");': ("named barrier", "__syncthreads"),
    'asm("add.frob.s32 %0, %0, 1;" : "+r"(*p));': ("add.frob.s32", "plain CUDA C++"),
    'asm("mov.u32 %0, %%envreg3;" : "=r"(*p));': ("%envreg3", "operand"),
    'asm("add.s32 %0, [[;" : "=r"(*p));': ("inline assembly", "plain CUDA C++"),
    "*p = elsewhere(*p);": ("elsewhere(int)", "-rdc"),
    "*p = halve(*p);": ("recursive call of halve(int)", "loop"),
    "int* q = (int*)__builtin_alloca(*p); q[p[1]] = 1; *p = q[p[2]];": ("alloca", "fixed size"),
}
ACCEPTED = ['if (never()) asm volatile("wgmma.fence.sync.aligned;");', "*p = count_down(*p, 0);"]
HELPERS = """__device__ int elsewhere(int); __device__ bool never() { return false; }
__device__ int count_down(int n, int sum) { return n ? count_down(n - 1, sum ^ n) : sum; }
__device__ void unused() { asm volatile("wgmma.fence.sync.aligned;"); }
"""
RECURSIVE = "__device__ int halve(int n) { __syncthreads(); return n < 2 ? n : halve(n / 2) * halve(n / 3) + 1; }\n"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    source = tmp_path_factory.mktemp("boundary") / "kernels.cu"
    kernels = [f"__global__ void k{n}(int* p) {{\n{body}\n}}\n" for n, body in enumerate([*REFUSED, *ACCEPTED])]
    source.write_text(HELPERS + RECURSIVE + "".join(kernels))
    return {each.kernel: each for each in check(source, Settings())}


@pytest.mark.parametrize(("index", "body"), list(enumerate(REFUSED)))
def test_refused_at_its_line(findings, index, body):
    finding, (construct, route) = findings[f"k{index}(int*)"], REFUSED[body]
    assert construct in finding.construct
    assert route in finding.route
    assert finding.path.endswith("kernels.cu")
    assert finding.line == 6 + 3 * index


def test_what_no_kernel_can_reach_is_accepted(findings):
    assert len(findings) == len(REFUSED)


def test_build_fails_with_no_output_unless_allowed(cc, tmp_path):
    files = {
        "mma.h": '\n__device__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }',
        "k.cu": '#include "./mma.h"\n__global__ void k() { fence(); }',
    }
    done = cc("-c", "k.cu", files=files)
    assert done.returncode == 1
    assert "mma.h:2: error:" in done.stderr
    assert not (tmp_path / "k.o").exists()
    allowed = cc("-c", "--allow-refused", "k.cu")
    assert (allowed.returncode, "mma.h:2: warning:" in allowed.stderr) == (0, True)


def test_dynamic_parallelism_names_its_route(cc):
    done = cc("-c", "k.cu", files={"k.cu": "__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }"})
    assert done.returncode == 1
    assert "k.cu:2:" in done.stderr
    assert "from the host" in done.stderr
