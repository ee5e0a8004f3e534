import pytest
from hypothesis import given
from hypothesis import strategies as st

from xpuify.scan.secrets import masked

TAIL = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6"


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (f'load("m", "hf_{TAIL}").cuda()', 'load("m", "***").cuda()'),
        (f"echo nvapi-{TAIL}-x_y | docker login", "echo *** | docker login"),
        (f"x = 'sk-proj-{TAIL}'", "x = '***'"),
        ("id AKIA" + "A1" * 8, "id ***"),
        (f"jwt eyJ{TAIL}.{TAIL}.{TAIL}", "jwt ***"),
        ("pip install -i https://ann:p@ss@example.org/simple", "pip install -i https://***@example.org/simple"),
        ("https://example.org/x?key=abc&v=1", "https://example.org/x?key=***&v=1"),
        ("docker run --gpus all -e HF_TOKEN=abc img", "docker run --gpus all -e HF_TOKEN=*** img"),
        ('docker run -e "NGC_KEY=abc" img', 'docker run -e "NGC_KEY=***" img'),
        ("ENV DB_PASSWORD hunter", "ENV DB_PASSWORD ***"),
        ("API_KEY ?= abc", "API_KEY ?= ***"),
        ("X=${HF_TOKEN:-abc}", "X=${HF_TOKEN:***}"),
        ("KEY=abc HF_TOKEN_READ=abc PAD_TOKEN_ID=0", "KEY=*** HF_TOKEN_READ=*** PAD_TOKEN_ID=0"),
        ("  password: hunter", "  password: ***"),
        ('{"apiKey": "two words", "device": "cuda"}', '{"apiKey": "***", "device": "cuda"}'),
        (r'"m = load(token=\"abc\").cuda()\n",', r'"m = load(token=***).cuda()\n",'),
        ('api_key: str | None = "abc"', 'api_key: str | None = "***"'),
        ('secret = b"abc"', "secret = ***"),
        ('os.environ["WANDB_API_KEY"] = "abc"', 'os.environ["WANDB_API_KEY"] = "***"'),
        ('os.getenv("NVIDIA_API_KEY", "abc")', 'os.getenv("NVIDIA_API_KEY", "***")'),
        ("vllm serve m --api-key abc --port 1", "vllm serve m --api-key *** --port 1"),
        ('["vllm", "--hf-token", "abc"]', '["vllm", "--hf-token", "***"]'),
        ('curl -H "Authorization: Bearer abc" x', 'curl -H "Authorization: Bearer ***" x'),
        ("curl -s -u ann:abc x", "curl -s -u *** x"),
        ("docker login nvcr.io -u ann -p abc", "docker login nvcr.io -u ann -p ***"),
        ("wandb login abc && nvidia-smi", "wandb login *** && nvidia-smi"),
        ('wandb.login(key="abc")', 'wandb.login(key="***")'),
        ('k = "-----BEGIN PRIVATE KEY-----MIIE"', 'k = "-----BEGIN PRIVATE KEY-----***"'),
        ('token = "cut off in the mid', 'token = "***"'),
    ],
)
def test_secrets_are_masked(line, shown):
    assert masked(line) == shown


@pytest.mark.parametrize(
    "line",
    [
        'tokens = tokenizer(text, max_tokens=128, pad_token_id=0).to("cuda")',
        'pad_token="<pad>", unk_token="[UNK]"',
        "key = key.cuda()",
        "next_token = torch.zeros(1).cuda()",
        "if token == 3:",
        'api_key=os.environ["NVIDIA_API_KEY"]',
        "load(token=args.token, password=None)",
        'docker run -e HF_TOKEN=$HF_TOKEN -e API_KEY="${API_KEY}" img',
        'headers = {"Authorization": f"Bearer {key}"}',
        "token: ${{ secrets.TOKEN }}",
        "git+ssh://git@example.org/flash-attention@v2",
        "hf_hub_download_with_a_long_name(x)",
        "--mask-token-probability-of-something 0.1",
    ],
)
def test_other_lines_stay_readable(line):
    assert masked(line) == line


@given(st.from_regex(r"[0-9][A-Za-z0-9+/_.=-]{7,40}", fullmatch=True), st.sampled_from(["", "'", '"']))
def test_no_assigned_value_survives(secret, quote):
    assert secret not in masked(f"CUDA_VISIBLE_DEVICES=0 MY_SECRET={quote}{secret}{quote} python train.py")
