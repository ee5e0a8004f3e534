"""flash-attn's ready-made layers, against torch's own."""

from types import SimpleNamespace

import pytest
import torch
from torch import nn
from torch.nn import functional

from xpuify.ops.errors import ContractError, UnsupportedError
from xpuify.ops.packages.flash_attn.bert_padding import rearrange
from xpuify.ops.packages.flash_attn.modules.mha import MHA, CrossAttention, get_alibi_slopes
from xpuify.ops.packages.flash_attn.modules.mlp import GatedMlp, Mlp
from xpuify.ops.packages.flash_attn.ops.fused_dense import FusedDense, FusedMLP
from xpuify.ops.packages.flash_attn.utils.distributed import all_gather


def as_torchs(layer):
    theirs = nn.MultiheadAttention(layer.embed_dim, layer.num_heads, batch_first=True)
    projections = [layer.Wq, layer.Wkv] if layer.cross_attn else [layer.Wqkv]
    joined = {
        f"in_proj_{name}": torch.cat([getattr(each, name) for each in projections]) for name in ("weight", "bias")
    }
    theirs.load_state_dict(joined | layer.out_proj.state_dict(prefix="out_proj."))
    return lambda x, kv, **masks: theirs(x.cpu(), kv.cpu(), kv.cpu(), **masks)[0]


@pytest.mark.parametrize("flash", [False, True])
def test_mha(draw, close, device, flash):
    x, other = draw(2, 5, 16), draw(2, 3, 16)
    layer = MHA(16, 2, causal=True, use_flash_attn=flash, checkpointing=True, device=device)
    close(layer(x), as_torchs(layer)(x, x, attn_mask=torch.ones(5, 5).triu(1).bool()))
    layer = MHA(16, 2, cross_attn=True, use_flash_attn=flash, device=device)
    close(layer(x, other, mixer_subset=slice(2)), as_torchs(layer)(x[:, :2], other))

    layer = MHA(16, 2, use_flash_attn=flash, device=device)
    present = torch.arange(5, device=device) < torch.tensor([[3], [5]], device=device)
    packing = {"cu_seqlens": torch.tensor([0, 3, 8], dtype=torch.int32, device=device), "max_seqlen": 5}
    out = layer(x[present], **packing) if flash else layer(x, key_padding_mask=present)[present]
    close(out, as_torchs(layer)(x, x, key_padding_mask=~present.cpu())[present.cpu()])
    with pytest.raises(ContractError, match="key_padding_mask"):
        layer(x, **{"key_padding_mask": present} if flash else packing)


@pytest.mark.parametrize(
    "options", [{}, {"use_flash_attn": True, "use_alibi": True}, {"use_flash_attn": True, "num_heads_kv": 1}], ids=str
)
def test_mha_decodes_what_it_computes_at_once(draw, close, device, options):
    layer, x = MHA(32, 2, causal=True, layer_idx=0, rotary_emb_dim=8, device=device, **options), draw(2, 6, 32)
    state = SimpleNamespace(max_seqlen=8, max_batch_size=3, seqlen_offset=0, batch_size_offset=0)
    state.key_value_memory_dict, state.lengths_per_sample, outputs = {}, None, []
    with torch.no_grad():
        for part in x.split([3, 2, 1], 1):
            outputs.append(layer(part, inference_params=state))
            state.seqlen_offset += part.shape[1]
    close(torch.cat(outputs, 1), layer(x))


def test_a_causal_mask_ends_at_the_last_key_present(draw, close, device):
    q, kv, attend = draw(1, 2, 2, 8), draw(1, 5, 2, 2, 8), CrossAttention(causal=True)
    close(attend(q, kv, key_padding_mask=torch.arange(5, device=device)[None] < 3), attend(q, kv[:, :3]))


def test_alibi_slopes():
    assert get_alibi_slopes(8) == [2**-n for n in range(1, 9)]
    assert get_alibi_slopes(6) == [2**-n for n in (2, 4, 6, 8, 1, 3)]


@pytest.mark.parametrize("level", [0, 1, 2])
def test_mlps(draw, close, device, level):
    x, plain = draw(3, 8).requires_grad_(), Mlp(8, activation=nn.GELU("tanh"), device=device)
    fused = FusedMLP(8, checkpoint_lvl=level, device=device)
    fused.load_state_dict(plain.state_dict())
    close(*(torch.autograd.grad(layer(x).square().sum(), x)[0] for layer in (fused, plain)))

    gated = GatedMlp(8, multiple_of=16, device=device)
    assert gated.fc2.in_features == 32
    close(gated(x), gated.fc2(functional.glu(gated.fc1(x))))
    dense = FusedDense(8, 4, return_residual=True, device=device)
    assert dense(x)[1] is x
    with pytest.raises(UnsupportedError, match="process_group"):
        dense(x, process_group=object())


def test_helpers(draw, close, tmp_path):
    x = draw(2, 3).cpu().requires_grad_()
    assert rearrange(x, "a b -> b a").shape == (3, 2)
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/meeting", rank=0, world_size=1)
    all_gather(x, None).backward(x.detach() * 2)
    torch.distributed.destroy_process_group()
    close(x.grad, x * 2)
