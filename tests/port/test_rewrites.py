import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.scan.source import Style

CONSTANT = 'ACCELERATOR = "xpu" if str(torch.accelerator.current_accelerator()) == "xpu" else "cuda"\n'
MODULE = "torch.get_device_module(ACCELERATOR)"
BACKEND = "torch.distributed.get_default_backend_for_device(ACCELERATOR)"

# Each row: the code, its neutral form, and its XPU form.
REWRITES = [
    ('device = "cuda"', "device = ACCELERATOR", 'device = "xpu"'),
    ('x.to("cuda:1")', 'x.to(f"{ACCELERATOR}:1")', 'x.to("xpu:1")'),
    ('d = f"cuda:{rank}"', 'd = f"{ACCELERATOR}:{rank}"', 'd = f"xpu:{rank}"'),
    ('d = "cuda:%d" % rank', 'd = f"{ACCELERATOR}:%d" % rank', 'd = "xpu:%d" % rank'),
    ('d = "cuda:{}".format(i)', 'd = (ACCELERATOR + ":{}").format(i)', 'd = "xpu:{}".format(i)'),
    (
        'torch.load(p, map_location="cuda")',
        "torch.load(p, map_location=ACCELERATOR)",
        'torch.load(p, map_location="xpu")',
    ),
    (
        'p.add_argument("--on", default="cuda", choices=["cpu", "cuda"])',
        'p.add_argument("--on", default=ACCELERATOR, choices=["cpu", ACCELERATOR])',
        'p.add_argument("--on", default="xpu", choices=["cpu", "xpu"])',
    ),
    (
        'where = "cuda" if torch.cuda.is_available() else "cpu"',
        'where = ACCELERATOR if torch.get_device_module(ACCELERATOR).is_available() else "cpu"',
        'where = "xpu" if torch.xpu.is_available() else "cpu"',
    ),
    ('w = "cuda"; x.to(w)', "w = ACCELERATOR; x.to(w)", 'w = "xpu"; x.to(w)'),
    ('ok = x.device.type == "cuda"', 'ok = x.device.type in ("cuda", "xpu")', 'ok = x.device.type == "xpu"'),
    ('ok = "cuda" in device', "ok = ACCELERATOR in device", 'ok = "xpu" in device'),
    ('d: Literal["cpu", "cuda"]', 'd: Literal["cpu", "cuda", "xpu"]', 'd: Literal["cpu", "xpu"]'),
    (
        'match device:\n    case "cuda": pass',
        'match device:\n    case "cuda" | "xpu": pass',
        'match device:\n    case "xpu": pass',
    ),
    (
        "if torch.cuda.is_available(): m = torch.nn.DataParallel(m).cuda()",
        "if torch.get_device_module(ACCELERATOR).is_available(): m = torch.nn.DataParallel(m).to(ACCELERATOR)",
        "if torch.xpu.is_available(): m = torch.nn.DataParallel(m).xpu()",
    ),
    (
        'def f():\n    if use: return "cuda:0"',
        'def f():\n    if use: return f"{ACCELERATOR}:0"',
        'def f():\n    if use: return "xpu:0"',
    ),
    (
        'def f():\n    if torch.cuda.is_available(): return "cuda"',
        f"def f():\n    if {MODULE}.is_available(): return ACCELERATOR",
        'def f():\n    if torch.xpu.is_available(): return "xpu"',
    ),
    ('s.at = "cuda"; x.to(s.at)', "s.at = ACCELERATOR; x.to(s.at)", 's.at = "xpu"; x.to(s.at)'),
    ('dev.split("cuda:")', 'dev.split(f"{ACCELERATOR}:")', 'dev.split("xpu:")'),
    (
        "load(map_location=lambda s, _: s.cuda(0))",
        "load(map_location=lambda s, _: s.to(device=torch.device(ACCELERATOR, 0)))",
        'load(map_location=lambda s, _: s.to(device=torch.device("xpu", 0)))',
    ),
    ("Net().cuda()", "Net().to(ACCELERATOR)", "Net().xpu()"),
    ("d = torch.device(n); x.cuda(d)", "d = torch.device(n); x.to(d)", "d = torch.device(n); x.xpu(d)"),
    ("x.cuda(0)", "x.to(0)", "x.xpu(0)"),
    ("x.cuda(y.device, True)", "x.to(y.device, non_blocking=True)", "x.xpu(y.device, True)"),
    ("x.cuda(non_blocking=True)", "x.to(ACCELERATOR, non_blocking=True)", "x.xpu(non_blocking=True)"),
    ("x.cuda(args.gpu)", "x.to(ACCELERATOR if args.gpu is None else args.gpu)", "x.xpu(args.gpu)"),
    ("x.cuda(args.device)", "x.to(ACCELERATOR if args.device is None else args.device)", "x.xpu(args.device)"),
    ("if i is not None: x.cuda(i)", "if i is not None: x.to(i)", "if i is not None: x.xpu(i)"),
    ("a = not x.is_cuda", "a = not (x.is_cuda or x.is_xpu)", "a = not x.is_xpu"),
    ("a = f().is_cuda", 'a = f().device.type in ("cuda", "xpu")', "a = f().is_xpu"),
    ("torch.cuda.synchronize()", "torch.accelerator.synchronize()", "torch.xpu.synchronize()"),
    ("torch.cuda.synchronize(device=d)", f"{MODULE}.synchronize(device=d)", "torch.xpu.synchronize(device=d)"),
    ("torch.cuda.empty_cache()", f"{MODULE}.empty_cache()", "torch.xpu.empty_cache()"),
    ("torch.cuda.memory.memory_cached()", f"{MODULE}.memory_reserved()", "torch.xpu.memory_reserved()"),
    (
        "g = torch.cuda.CUDAGraph()",
        'g = (torch.xpu.XPUGraph if ACCELERATOR == "xpu" else torch.cuda.CUDAGraph)()',
        "g = torch.xpu.XPUGraph()",
    ),
    (
        's = f"{torch.cuda.nvtx.mark(n)}"',
        "s = f\"{(torch.profiler.itt.mark if ACCELERATOR == 'xpu' else torch.cuda.nvtx.mark)(n)}\"",
        's = f"{torch.profiler.itt.mark(n)}"',
    ),
    (
        "torch.cuda.amp.autocast(False)",
        "torch.amp.autocast(ACCELERATOR, enabled=False)",
        'torch.amp.autocast("xpu", enabled=False)',
    ),
    (
        "torch.cuda.amp.autocast()",
        "torch.amp.autocast(ACCELERATOR, dtype=torch.float16)",
        'torch.amp.autocast("xpu", dtype=torch.float16)',
    ),
    (
        'torch.autocast("cuda", enabled=False)',
        "torch.autocast(ACCELERATOR, enabled=False)",
        'torch.autocast("xpu", enabled=False)',
    ),
    ("torch.cuda.amp.GradScaler(2.0)", "torch.amp.GradScaler(ACCELERATOR, 2.0)", 'torch.amp.GradScaler("xpu", 2.0)'),
    ("torch.amp.GradScaler()", "torch.amp.GradScaler(ACCELERATOR)", 'torch.amp.GradScaler("xpu")'),
    ("torch.is_autocast_enabled()", "torch.is_autocast_enabled(ACCELERATOR)", 'torch.is_autocast_enabled("xpu")'),
    (
        "@torch.cuda.amp.custom_bwd\ndef f(): pass",
        "@torch.amp.custom_bwd(device_type=ACCELERATOR)\ndef f(): pass",
        '@torch.amp.custom_bwd(device_type="xpu")\ndef f(): pass',
    ),
    ("torch.cuda.LongTensor(2, 3)", "torch.LongTensor(2, 3).to(ACCELERATOR)", 'torch.LongTensor(2, 3).to("xpu")'),
    ("x.type(torch.cuda.HalfTensor)", 'x.type(f"torch.{ACCELERATOR}.HalfTensor")', 'x.type("torch.xpu.HalfTensor")'),
    (
        "T = torch.cuda.FloatTensor\nT(1).type(T)",
        "T = (lambda *values: torch.FloatTensor(*values).to(ACCELERATOR))\nT(1).type(T().type())",
        'T = (lambda *values: torch.FloatTensor(*values).to("xpu"))\nT(1).type(T().type())',
    ),
    ('dist.init_process_group("nccl")', f"dist.init_process_group({BACKEND})", 'dist.init_process_group("xccl")'),
    (
        "torch.backends.cuda.matmul.allow_tf32 = on  # speed",
        'torch.backends.cuda.matmul.allow_tf32 = on  # speed\nif ACCELERATOR == "xpu":\n'
        "    torch.backends.mkldnn.allow_tf32 = on",
        "torch.backends.mkldnn.allow_tf32 = on  # speed",
    ),
    (
        "bf16 = torch.cuda.get_device_properties(0).major >= 8",
        'bf16 = torch.xpu.is_bf16_supported(including_emulation=False) if ACCELERATOR == "xpu" '
        "else torch.cuda.get_device_properties(0).major >= 8",
        "bf16 = torch.xpu.is_bf16_supported(including_emulation=False)",
    ),
    (
        "n = torch.cuda.get_device_properties(0).multi_processor_count",
        f'n = getattr({MODULE}.get_device_properties(0), "gpu_subslice_count" if ACCELERATOR == "xpu" '
        'else "multi_processor_count")',
        "n = torch.xpu.get_device_properties(0).gpu_subslice_count",
    ),
    (
        'os.environ["CUDA_VISIBLE_DEVICES"] = ids',
        'os.environ["CUDA_VISIBLE_DEVICES"] = os.environ["ZE_AFFINITY_MASK"] = ids',
        'os.environ["ZE_AFFINITY_MASK"] = ids',
    ),
]

UNCHANGED = [
    "# x.cuda()",
    'def f():\n    """Moves to "cuda" with x.cuda()."""',
    'print("cuda")',
    'raise ValueError("cuda")',
    'options = {"cuda": True, "verbose": False}',
    'flag = options["cuda"] or options.get("cuda") or args.cuda',
    'folder = os.path.join(root, "cuda")',
    'folder = root / "cuda"',
    'build_dir = "cuda"',
    'mode = "cuda"',
    'image = "cuda:" + version',
    'table = {"cpu": slow, "cuda": fast}',
    'found = "cuda" in path',
    "import cv2\ncv2.cuda.getCudaEnabledDeviceCount()",
    "import paddle\nx.cuda()",
    'from faster_whisper import WhisperModel\nd = "cuda" if torch.cuda.is_available() else "cpu"\nWhisperModel(m, device=d)',
    "def f(torch):\n    torch.cuda.empty_cache()",
    "class Batch:\n    def cuda(self): pass\nb = Batch()\nb.cuda()",
    "self.is_cuda = args.is_cuda",
    "major, minor = torch.cuda.get_device_capability()",
    "torch.cuda.Event(interprocess=True)",
    "torch.cuda.power_draw()",
    'on_gpu = device[:4] == "cuda"',
    "p = pack_sequence(xs)\np.is_cuda",
    'class Device(Enum):\n    CUDA = "cuda"\nDevice.CUDA if torch.cuda.is_available() else Device("cpu")',
    'Trainer(accelerator="gpu" if torch.cuda.is_available() else "cpu")',
    'os.environ["CUDA_VISIBLE_DEVICES"] = "-1"',
    'torch.autocast("cuda", dtype=torch.float32)',
    "torch.cuda.is_available = lambda: False",
    # XPU has its own branch.
    'if torch.cuda.is_available():\n    device = "cuda"\nelif torch.xpu.is_available():\n    device = "xpu"',
    'def f():\n    if torch.xpu.is_available():\n        return "xpu"\n    if torch.cuda.is_available():\n        return "cuda"',
    "if on_xpu:\n    torch.xpu.empty_cache()\nelse:\n    torch.cuda.empty_cache()",
    'ok = device.type in ("cuda", "xpu")',
    "torch.cuda.manual_seed(0)\ntorch.xpu.manual_seed(0)",
    # The test guards what only CUDA can run.
    "@skipif(not torch.cuda.is_available())\ndef test():\n    import cupy",
    "import fused_cuda\ndef fits(x):\n    return x.is_cuda\nif fits(x):\n    fused_cuda.go(x)",
    'import fused_cuda\n@custom_op("my::go", device_types="cuda")\ndef go(x):\n    return fused_cuda.go(x)',
    "if torch.cuda.is_available():\n    import cupy",
    "HAS_GPU = torch.cuda.is_available()\nif HAS_GPU:\n    import cupy",
    "import fused_cuda\ndef f(x):\n    if x.is_cuda:\n        return fused_cuda.go(x)",
    "import fused_cuda\ndef f(x):\n    assert x.is_cuda\n    return fused_cuda.go(x)",
    'import fused_cuda\ndef go(x):\n    return fused_cuda.go(x)\ndef f(x):\n    if x.device.type != "cuda":\n        return x\n    return go(x)',
    "if torch.cuda.device_count() > 1:\n    model = torch.nn.DataParallel(model)",
]


def body(ported):
    return ported.removeprefix("import torch\n").removeprefix(f"\n{CONSTANT}").removesuffix("\n")


@pytest.mark.parametrize(("before", "neutral", "xpu"), REWRITES)
def test_rewrite(rewrite, before, neutral, xpu):
    for style, after in ((Style.NEUTRAL, neutral), (Style.XPU, xpu)):
        ported = rewrite(f"import torch\n{before}\n", style)
        assert body(ported) == after
        assert (CONSTANT in ported) == ("ACCELERATOR" in after)
        assert rewrite(ported, style) == ported


@pytest.mark.parametrize("code", UNCHANGED)
@pytest.mark.parametrize("style", [Style.NEUTRAL, Style.XPU])
def test_unchanged(rewrite, code, style):
    assert body(rewrite(f"import torch\n{code}\n", style)) == code


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import torch as th\nth.cuda.synchronize()\n", "import torch as th\nth.accelerator.synchronize()\n"),
        (
            '"""Doc."""\nimport os\nfrom torch import nn\n\nnn.Linear(1, 1).cuda()\n',
            f'"""Doc."""\nimport os\nfrom torch import nn\nimport torch\n\n{CONSTANT}\nnn.Linear(1, 1).to(ACCELERATOR)\n',
        ),
        (
            "if a:\n    import torch\nelse:\n    import torch\ntorch.ones(1).cuda()\n",
            f"if a:\n    import torch\n    {CONSTANT}else:\n    import torch\n    {CONSTANT}torch.ones(1).to(ACCELERATOR)\n",
        ),
        (
            'install()\nimport lib\nlib.go(device="cuda")\n',
            f"install()\nimport lib\nimport torch\n\n{CONSTANT}lib.go(device=ACCELERATOR)\n",
        ),
        ('DEVICE = "cuda"\n', f"import torch\n\n{CONSTANT}\nDEVICE = ACCELERATOR\n"),
        (
            "import torch\nfrom torch.cuda.amp import GradScaler, autocast\nGradScaler()\n",
            f"import torch\nfrom torch.cuda.amp import autocast\n\n{CONSTANT}torch.amp.GradScaler(ACCELERATOR)\n",
        ),
        (
            "import torch\nfrom torch import cuda as gpu\ngpu.synchronize()\n",
            "import torch\ntorch.accelerator.synchronize()\n",
        ),
        (
            "import torch\ngpu = torch.cuda\ngpu.synchronize()\n",
            "import torch\ngpu = torch.cuda\ntorch.accelerator.synchronize()\n",
        ),
        (
            "def f(x):\n    import torch\n    return x.cuda()\n",
            f"def f(x):\n    import torch\n    {CONSTANT}    return x.to(ACCELERATOR)\n",
        ),
        (
            "import torch\nACCELERATOR = 1\nx.cuda()\n",
            f"import torch\n\nTORCH_{CONSTANT}ACCELERATOR = 1\nx.to(TORCH_ACCELERATOR)\n",
        ),
    ],
)
def test_names_are_provided(rewrite, before, after):
    assert rewrite(before) == after
    assert rewrite(after) == after


@pytest.mark.parametrize(
    "code",
    [
        'try:\n    import torch\nexcept ImportError:\n    pass\ndef f(device="cuda"): pass\n',
        'def f():\n    import torch\ndef g(device="cuda"): pass\n',
        'device = "cuda"\nimport torch\n',
        'import xgboost\noptions = {"device": "cuda"}\n',
        "import torch\nclass M:\n    def forward(self, x):\n        return x.cuda()\ntorch.jit.script(M())\n",
        "import torch\n@torch.jit.script\ndef f(x):\n    return x.cuda()\n",
    ],
)
def test_no_rewrite_where_torch_is_out_of_reach(rewrite, code):
    assert rewrite(code) == code


statements = st.sampled_from([row[0] for row in REWRITES] + UNCHANGED[1:12])
wrappers = st.sampled_from(["", "def f():", "class C:", "if ready:", "with lock:", "for i in items:"])


@given(st.lists(st.tuples(wrappers, statements), max_size=8), st.sampled_from(["\n", "\r\n"]), st.sampled_from(Style))
def test_any_program_ports_once_and_keeps_its_other_lines(rewrite, parts, line_end, style):
    lines = ["import torch"]
    for number, (wrapper, code) in enumerate(parts):
        lines += [
            f"kept_{number} = 'é'  # cuda",
            wrapper,
            *("    " * bool(wrapper) + line for line in code.split("\n")),
        ]
    before = line_end.join([*lines, ""])
    after = rewrite(before, style)

    ast.parse(after)
    assert after.count("\n") == after.count(line_end)
    assert [line for line in after.split(line_end) if "kept_" in line] == [line for line in lines if "kept_" in line]
    if style == Style.REDIRECT:
        assert after.count("\n") == before.count("\n")
    else:
        assert rewrite(after, style) == after
