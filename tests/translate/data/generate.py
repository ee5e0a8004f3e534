"""Write a random CUDA program: python generate.py SEED > program.cu

It prints one hash for each PTX snippet and each kernel; with VALUES=1 set, every result as well. Any four seeds in a
row cover every form of every instruction. `generated/SEED.out` is what it printed, built with `nvcc -arch=sm_80`, on an
NVIDIA H100.
"""

import random
import sys
from itertools import product

INTEGERS = "s16 u16 s32 u32 s64 u64"
ROUNDINGS = "rn rz rm rp"


def forms():
    """Each is a template and the types of its operands, the result first. `n` is a small number, `d` a safe divisor."""

    def each(template, operands, **choices):
        for values in product(*(words.split() for words in choices.values())):
            names = dict(zip(choices, (value.strip("-") for value in values), strict=True))
            kinds = operands.format(**names).split()
            text = template.format(**names)
            yield text if ";" in text else f"{text} {', '.join(f'%{index}' for index in range(len(kinds)))};", kinds

    one, two, three = "{t} {t}", "{t} {t} {t}", "{t} {t} {t} {t}"
    yield from each("{op}.{t}", two, op="add sub mul.lo mul.hi min max", t=INTEGERS)
    yield from each("{op}.{t}", three, op="mad.lo mad.hi sad", t=INTEGERS)
    yield from each("{op}.{t}", "{t} {t} d", op="div rem", t="s32 u32")
    yield from each("{op}.{t}", one, op="abs neg", t="s16 s32 s64")
    yield from each("{op}.s32", "s32 s32 s32", op="add.sat sub.sat")
    yield from each("mad.hi.sat.s32", "s32 s32 s32 s32")
    yield from each("mul.wide.{s}16", "u32 u16 u16", s="s u")
    yield from each("mad.wide.{s}32", "u64 u32 u32 u64", s="s u")
    yield from each("mul24.{part}.{t}", two, part="lo hi", t="s32 u32")
    yield from each("mad24.{part}.{t}", three, part="lo hi", t="s32 u32")
    yield from each("{op}.{a}.{b}", "u32 u32 u32 u32", op="dp4a dp2a.lo dp2a.hi", a="s32 u32", b="s32 u32")
    yield from each(
        "{op}.cc.{t} %0, %1, %2; {op}c.cc.{t} %0, %0, %3; {op}c.{t} %0, %0, 0;", three, op="add sub", t="u32 u64"
    )
    yield from each(
        "mad.lo.cc.{t} %0, %1, %2, %3; madc.hi.cc.{t} %0, %1, %2, %0; addc.{t} %0, %0, 0;", three, t="u32 s32 u64"
    )
    video = "vadd vsub vavrg vabsdiff vmin vmax"
    yield from each("{op}{n}.{t}.{t}.{t}{how}", three, op=video, n="2 4", t="s32 u32", how=".sat .add")

    yield from each("{op}.{t}", two, op="and or xor", t="b16 b32 b64")
    yield from each("{op}.{t}", one, op="not cnot brev", t="b32 b64")
    yield from each("{op}.{t}", "u32 {t}", op="popc clz", t="b32 b64")
    yield from each("bfind{how}.{t}", "u32 {t}", how="- .shiftamt", t="s32 u32 s64 u64")
    yield from each("shr.{t}", "{t} {t} n", t=INTEGERS)
    yield from each("shl.{t}", "{t} {t} n", t="b16 b32 b64")
    yield from each("shf.{side}.{how}.b32", "b32 b32 b32 n", side="l r", how="clamp wrap")
    yield from each("bfe.{t}", "{t} {t} n n", t="s32 u32 s64 u64")
    yield from each("bfi.{t}", "{t} {t} {t} n n", t="b32 b64")
    yield from each("bmsk.{how}.b32", "b32 n n", how="clamp wrap")
    yield from each("szext.{how}.{t}", "{t} {t} n", how="clamp wrap", t="s32 u32")
    yield from each("prmt.b32{how}", "b32 b32 b32 b32", how="- .f4e .b4e .rc8 .ecl .ecr .rc16")
    yield from each("lop3.b32 %0, %1, %2, %3, {table};", "b32 b32 b32 b32", table="0x96 0xE8 0xCA 0x1B")
    yield from each("{{ .reg .b16 a, b; mov.b32 {{a, b}}, %1; mov.b32 %0, {{b, a}}; }}", "b32 b32")

    choose = "{{ .reg .pred p; setp.{test}.{t} p, %1, %2; selp.b32 %0, 7, 9, p; }}"
    yield from each(choose, "b32 {t} {t}", test="eq lt ge", t="s16 s32 u32 u64")
    yield from each(choose, "b32 {t} {t}", test="eq ne lt leu gtu neu num nan", t="f16 f32 f64")
    yield from each("set.{test}.{r}.{t}", "{r} {t} {t}", test="le ne", r="u32 f32", t="s32 f32")
    yield from each("set.{test}.{r}.f16x2", "b32 f16x2 f16x2", test="lt geu", r="u32 f16x2")
    yield from each("slct.b32.{t}", "b32 b32 b32 {t}", t="s32 f32")
    classes = "finite infinite number notanumber normal subnormal"
    yield from each(
        "{{ .reg .pred p; testp.{test}.{t} p, %1; selp.b32 %0, 1, 0, p; }}", "b32 {t}", test=classes, t="f32 f64"
    )

    yield from each("{op}.{r}.{t}", two, op="add sub mul div", r=ROUNDINGS, t="f32 f64")
    yield from each("{op}.{r}.{t}", one, op="rcp sqrt", r=ROUNDINGS, t="f32 f64")
    yield from each("fma.{r}.{t}", three, r=ROUNDINGS, t="f32 f64")
    yield from each("{op}.rn.{how}.{t}", two, op="add mul", how="ftz sat", t="f16 f32")
    yield from each("{op}.rn.{t}", two, op="add sub mul", t="f16 f16x2")
    yield from each("fma.rn{how}.{t}", three, how="- .relu", t="f16 f16x2 bf16 bf16x2")
    yield from each("{op}{how}.{t}", two, op="min max", how="- .NaN", t="f16 f16x2 bf16 f32")
    yield from each("{op}.{t}", one, op="abs neg", t="f16 bf16x2 f32 f64")
    yield from each("copysign.{t}", two, t="f32 f64")

    yield from each("cvt.{to}.{t}", "{to} {t}", to=f"s8 u8 {INTEGERS}", t="s8 u16 s32 u64")
    yield from each("cvt.sat.{to}.{t}", "{to} {t}", to="s8 u8 s16 u16", t="s32 u32 s64 u64")
    yield from each("cvt.{r}i.{to}.{t}", "{to} {t}", r=ROUNDINGS, to="u8 s16 s32 u32 s64 u64", t="f16 f32 f64")
    yield from each("cvt.{r}.{to}.{t}", "{to} {t}", r=ROUNDINGS, to="f16 f32 f64", t="s32 u32 s64 u64")
    yield from each("cvt.{r}i.{t}.{t}", one, r=ROUNDINGS, t="f16 f32 f64")
    yield from each("cvt.{r}.{to}.f64", "{to} f64", r=ROUNDINGS, to="f16 f32")
    yield from each("cvt.{r}.f16.f32", "f16 f32", r=ROUNDINGS)
    yield from each("cvt.{r}{how}.bf16.f32", "bf16 f32", r="rn rz", how="- .relu")
    yield from each("cvt.{r}.{to}.f32", "{to} f32 f32", r="rn rz", to="f16x2 bf16x2")
    yield from each("cvt.{to}.f16", "{to} f16", to="f32 f64")
    yield from each("cvt.{how}.f32.f32", "f32 f32", how="sat ftz")

    yield from each(
        "shfl.sync.{how}.b32 %0, %1, %2, {c}, -1;", "b32 b32 n", how="up down bfly idx", c="0 31 0x181f 0x1c00"
    )
    yield from each("redux.sync.{op} %0, %1, -1;", "b32 b32", op="add.s32 min.s32 max.u32 and.b32 xor.b32")
    yield from each("match.any.sync.b32 %0, %1, -1;", "b32 n")


def chain(rng):
    """Several instructions on a few registers, some of them predicated or branched over."""
    pool = [text for text, kinds in forms() if all(kind[1:] == "32" and kind[0] != "f" for kind in kinds)]
    pool = [text for text in pool if text.count(";") == 1 and "sync" not in text]
    lines = [".reg .b32 t<4>; .reg .pred p, q; mov.b32 t0, %1; mov.b32 t1, %2; mov.b32 t2, %3; mov.b32 t3, 5;"]
    for step in range(8):
        text, (a, b) = rng.choice(pool), rng.sample(range(4), 2)
        for index in range(4):
            text = text.replace(f"%{index}", f"t{rng.randrange(4)}")
        lines.append(f"setp.{rng.choice(['lt', 'ge', 'ne'])}.s32 p|q, t{a}, t{b};")
        lines.append(rng.choice([text, f"@p {text}", f"@!q {text}", f"@q bra OVER{step}; {text} OVER{step}:"]))
    return "{ " + " ".join(lines) + " lop3.b32 t0, t0, t1, t2, 0x96; add.u32 %0, t0, t3; }", ["b32"] * 4


def snippet_code(index, text, kinds):
    def operand(kind):
        bits = 32 if kind in "nd" or kind.endswith("x2") else max(16, int(kind.lstrip("bfsu")))
        special = {"f32": ("float", "f"), "f64": ("double", "d")}
        return special.get(kind, {16: ("u16", "h"), 32: ("u32", "r"), 64: ("u64", "l")}[bits])

    (result, letter), sources = operand(kinds[0]), []
    for place, kind in enumerate(kinds[1:]):
        type_, constraint = operand(kind)
        column = {"f32": "FLOAT", "f64": "DOUBLE", "n": "SMALL", "d": "DIVISOR"}.get(kind, "BITS")
        sources.append(f'"{constraint}"(as<{type_}>(in[({column} * 4 + {place}) * N + i]))')
    assembly = f'asm volatile("{text}" : "={letter}"(r) : {", ".join(sources)});'
    return f"  {{ {result} r; {assembly} out[{index} * N + i] = as<u64>(r); }}"


class Kernel:
    """Random C++ whose behaviour is fully defined: unsigned arithmetic, early returns, barriers and warp functions."""

    TYPES = ("u8", "u16", "u32", "u32", "u64", "u128")

    def __init__(self, rng):
        self.rng, self.types = rng, [rng.choice(self.TYPES) for _ in range(6)]

    def expression(self, depth=3):
        rng = self.rng
        if depth == 0:
            return rng.choice([f"v{rng.randrange(6)}"] * 4 + [f"{rng.getrandbits(rng.choice([3, 31]))}u", "t"])
        a, b, type_ = self.expression(depth - 1), self.expression(depth - 1), rng.choice(["u32", "u32", "u64", "u128"])
        signed, bits = type_.replace("u", "s"), int(type_[1:])
        return rng.choice(
            [
                *(f"({type_}({a}) {op} {type_}({b}))" for op in "+-*^&|"),
                f"({type_}({a}) {rng.choice(['<<', '>>'])} ({b} % {bits}))",
                f"{type_}({signed}({a}) >> ({b} % {bits}))",
                f"({type_}({a}) {rng.choice('/%')} ({type_}({b}) | 1))",
                f"({signed}({a}) < {signed}({b}) ? {type_}({a}) : {type_}({self.expression(0)}))",
                f"{type_}({rng.choice(['s8', 's16', 'u8'])}({a}))",
                f"u32({rng.choice(['__popcll', '__clzll', '__ffsll', '__brevll'])}({a}))",
                f"local[{a} % 8]",
            ]
        )

    def statement(self, depth, together):
        """`together` says that all threads that have not returned get here, so that they can meet at a barrier."""
        rng, target = self.rng, f"v{self.rng.randrange(6)}"
        kinds = [
            "assign",
            "assign",
            "store",
            *["if", "loop", "switch"] * bool(depth),
            *["exchange", "return", "warp"] * together,
        ]
        match rng.choice(kinds):
            case "assign":
                return f"{target} += {self.expression()};"
            case "store":
                return f"local[{self.expression(1)} % 8] = {self.expression(2)};"
            case "if":
                return f"if ({self.expression(2)} & 4) {self.block(depth, False)} else {self.block(depth, False)}"
            case "loop":
                count = rng.choice(["3", "blockIdx.x + 1"]) if together else f"u32({self.expression(1)} % 4)"
                return f"for (u32 k = {count}; k; --k) {self.block(depth, together)}"
            case "switch":
                cases = (f"case {n}: {self.block(1, False)} {rng.choice(['break;', ''])}" for n in range(3))
                return f"switch (u32({self.expression(1)}) % 5) {{ {' '.join(cases)} }}"
            case "exchange":
                read = f"{target} += shared[{self.expression(1)} % 128];"
                return f"shared[t] = {self.expression(2)}; __syncthreads(); {read} __syncthreads();"
            case "return":
                vote = f"alive = __ballot_sync(alive, {self.expression(1)} % 16 != 3);"
                return f"{vote} if (!(alive >> t % 32 & 1)) {{ out[i] = v0 ^ v1; return; }}"
        value = f"u32({self.expression(1)})"
        calls = [f"__shfl_sync(alive, {value}, __ffs(alive) - 1)", f"__ballot_sync(alive, {value} & 2)"]
        calls += [f"__reduce_add_sync(alive, {value})", f"__match_any_sync(alive, {value} % 3)"]
        return f"{target} += {rng.choice([*calls, f'__syncthreads_count({value} & 1)'])};"

    def block(self, depth, together, length=2):
        return "{ " + "\n  ".join(self.statement(depth - 1, together) for _ in range(length)) + " }"

    def code(self):
        variables = " ".join(f"{type_} v{n} = in[{n % 4} * N + (i + {n}) % N];" for n, type_ in enumerate(self.types))
        return f"""  __shared__ u32 shared[128];
  const u32 t = threadIdx.x + blockDim.x * threadIdx.y;
  u32 local[8] = {{1, t}}, alive = ~0u;
  {variables}
  shared[t] = t; __syncthreads();
  {self.block(3, True, length=8)}
  out[i] = u64(v0 + v1 + v2 + v3 + v4 + v5) + local[t % 8];"""


PRELUDE = r"""#include <cstdio>
#include <cstdlib>
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
using s8 = signed char; using s16 = short; using s32 = int; using s64 = long long;
using u128 = unsigned __int128; using s128 = __int128;
enum { BITS, FLOAT, DOUBLE, SMALL, DIVISOR, N = 512 };

template <class To, class From> __host__ __device__ To as(From from) {
  To to = 0;
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

u64 state = SEED, *in, *out;
u64 next() { state = state * 6364136223846793005 + 1442695040888963407; return (state ^ state >> 31) * 0x9E3779B97F4A7C15 >> 32; }
u64 wide() { const u64 high = next(); return high << 32 | next(); }

u64 draw(int column) {
  const u64 edges[] = {0, 1, ~0ull, 0x80, 0x7fff, 0x8000, 0x7c00, 0x7fffffff, 0x80000000, 0xffffffff, 1ull << 63, ~0ull >> 1};
  const double reals[] = {0, -0., 1, -1, .5, 2.5, -3.5, 65519, 65520, 2147483648., 1e19, 1e-40, 1e-310, 3.4e38, 1 / 0., -1 / 0., -NAN};
  const u64 kind = next() % 4, bits = wide(), scale = next();
  const double real = kind == 0 ? reals[bits % 17] : ldexp(double(s64(bits)), int(scale % (kind == 1 ? 80 : 12)) - 70);
  if (column == FLOAT) return kind == 3 ? u32(bits) : as<u64>(float(real));
  if (column == DOUBLE) return kind == 3 ? bits : as<u64>(real);
  if (column == SMALL) return bits % (kind ? 34 : 70);
  if (column == DIVISOR) return (u32(s32(bits) >> scale % 28) | 2) & ~1u;
  return kind == 0 ? edges[bits % 12] : kind == 1 ? s64(bits) >> scale % 64 : bits;
}

// Which NaN an operation gives is not specified. `infinity` is that of each lane of the result, if they are floats.
void report(int index, const char* name, int bits, u64 infinity) {
  u64 hash = 0;
  for (int i = 0; i < N; ++i) {
    u64 value = out[index * N + i];
    for (int shift = 0; infinity && shift < 64; shift += bits) {
      if ((value >> shift & ~0ull >> (65 - bits)) > infinity) value |= ~0ull >> (64 - bits) << shift;
    }
    if (getenv("VALUES")) printf("  %d %llx\n", i, value);
    hash = (hash ^ value ^ hash >> 29) * 0x100000001B3;
  }
  printf("%016llx %s\n", hash, name);
}

void run(void (*kernel)(const u64*, u64*), dim3 block) {
  kernel<<<N / 128, block>>>(in, out);
  cudaDeviceSynchronize();
  if (cudaError_t error = cudaGetLastError()) printf("%s\n", cudaGetErrorString(error)), exit(1);
}
"""
INFINITIES = {"f16": "16, 0x7c00", "bf16": "16, 0x7f80", "f32": "32, 0x7f800000", "f64": "64, 0x7ffull << 52"}
SNIPPETS_PER_KERNEL = 48


def program(seed):
    rng = random.Random(seed)
    snippets = list(forms())
    random.Random(seed // 4).shuffle(snippets)
    snippets = snippets[seed % 4 :: 4] + [chain(rng) for _ in range(8)]
    kernels, steps = [], []

    def add_kernel(name, body, block="128"):
        steps.append(f"  run({name}, {block});")
        position = "const u32 i = blockIdx.x * 128 + threadIdx.x + blockDim.x * threadIdx.y;"
        kernels.append(f"__global__ void {name}(const u64* in, u64* out) {{\n  {position}\n{body}\n}}")

    starts = range(0, len(snippets), SNIPPETS_PER_KERNEL)
    for start in starts:
        group = list(enumerate(snippets[start : start + SNIPPETS_PER_KERNEL]))
        for in_warps in (False, True):  # Apart, because code for sub-groups of 32 is slow to compile.
            if lines := [snippet_code(index, *each) for index, each in group if ("sync" in each[0]) == in_warps]:
                add_kernel(f"snippets{len(kernels)}", "\n".join(lines))
        for index, (text, kinds) in group:
            steps.append(f'  report({index}, "{text[:60]}", {INFINITIES.get(kinds[0].removesuffix("x2"), "0, 0")});')
    for number in range(len(starts), len(starts) + 5):
        add_kernel(f"kernel{number}", Kernel(rng).code(), rng.choice(["128", "dim3(16, 8)", "dim3(64, 2)"]))
        steps.append(f'  report(0, "kernel{number}", 0, 0);')
    main = f"""int main() {{
  cudaMallocManaged(&in, 20 * N * 8), cudaMallocManaged(&out, {SNIPPETS_PER_KERNEL} * N * 8);
  for (int i = 0; i < 20 * N; ++i) in[i] = draw(i / N / 4);"""
    return "\n".join([PRELUDE.replace("SEED", str(seed + 1)), *kernels, main, *steps, "}", ""])


if __name__ == "__main__":
    print(program(int(sys.argv[1])), end="")
