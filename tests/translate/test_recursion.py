import os
import subprocess

DEEP = """#include <cstdio>
#include <cstdlib>
__device__ unsigned chain(unsigned n) { return n ? chain(n - 1) % 1009 * 3 + n : 1; }
__global__ void k(unsigned n) { printf("%u\\n", chain(n)); }
int main(int, char** words) { k<<<1, 1>>>(atoi(words[1])); printf("%s\\n", cudaGetErrorName(cudaDeviceSynchronize())); }
"""


def test_recursion_past_the_stack_fails_the_launch_and_says_why(cc, tmp_path):
    assert cc("k.cu", files={"k.cu": DEEP}).returncode == 0
    environment = {**os.environ, "XPUIFY_DEVICE": "rehearsal"}
    fits, too_deep = (
        subprocess.run([tmp_path / "a.out", depth], env=environment, capture_output=True, text=True)
        for depth in ("200", "100000")
    )
    expected = 1
    for n in range(1, 201):
        expected = expected % 1009 * 3 + n
    assert fits.stdout.split() == [str(expected), "cudaSuccess"]
    assert too_deep.stdout.split() == ["cudaErrorLaunchFailure"]
    assert "overflowed its stack of 4096 bytes" in too_deep.stderr
