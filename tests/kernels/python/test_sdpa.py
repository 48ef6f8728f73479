# mypy: allow-untyped-decorators, allow-untyped-calls
"""The replacement for PyTorch's function, against that function in double precision."""

import subprocess
import sys
import threading
import time
from functools import partial
from typing import Any

import pytest
import torch
from flopgate_attention import scaled_dot_product_attention as ours
from oracle import TOLERANCES, check_with_gradients
from torch import Tensor
from torch.autograd import forward_ad
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention as theirs

Size = tuple[int, ...]


def check(inputs: list[Tensor], **options: Any) -> None:
    check_with_gradients(partial(ours, **options), partial(theirs, **options), inputs)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("is_causal", [False, True])
@pytest.mark.parametrize(("queries", "keys"), [(150, 150), (1, 600), (40, 110), (110, 40), (1, 1)])
def test_lengths(dtype: torch.dtype, is_causal: bool, queries: int, keys: int) -> None:
    sizes = (2, 4, queries, 32), (2, 2, keys, 32), (2, 2, keys, 9)
    check(
        [torch.randn(s).to(dtype) for s in sizes], is_causal=is_causal, enable_gqa=True, scale=0.2
    )


@pytest.mark.parametrize(
    "sizes",
    [
        [(5, 8), (7, 8), (7, 3)],
        [(3, 5, 8), (3, 7, 8), (3, 7, 3)],
        [(2, 3, 2, 5, 8), (2, 3, 2, 7, 8), (2, 3, 2, 7, 3)],
        [(2, 3, 5, 8), (1, 1, 7, 8), (7, 3)],
        [(1, 1, 5, 8), (2, 3, 7, 8), (2, 1, 7, 3)],
        [(0, 2, 5, 8), (0, 2, 7, 8), (0, 2, 7, 3)],
    ],
)
def test_ranks_and_broadcasting(sizes: list[Size]) -> None:
    check([torch.randn(size) for size in sizes])


def test_no_keys_give_zeros_and_no_queries_no_gradient() -> None:
    some, none = torch.randn(1, 2, 3, 4, requires_grad=True), torch.randn(1, 2, 0, 4)
    assert ours(some, none, none).equal(torch.zeros(1, 2, 3, 4))
    assert torch.autograd.grad(ours(none, some, some).sum(), some)[0].equal(torch.zeros(1, 2, 3, 4))


@pytest.mark.parametrize("size", [(50, 70), (2, 1, 1, 70), (3, 50, 70), (2, 3, 50, 1)])
def test_masks(size: Size) -> None:
    inputs = [torch.randn(2, 3, tokens, 8) for tokens in (50, 70, 70)]
    check(inputs, attn_mask=torch.rand(size) < 0.7)
    check([*inputs, torch.randn(size)])


@pytest.mark.parametrize(("queries", "keys"), [(9, 9), (6, 9), (9, 6)])
def test_a_mask_combines_with_is_causal(queries: int, keys: int) -> None:
    inputs = [torch.randn(1, 2, tokens, 8) for tokens in (queries, keys, keys)]
    mask = torch.rand(queries, keys) < 0.7
    both = partial(ours, attn_mask=mask, is_causal=True)
    check_with_gradients(both, partial(theirs, attn_mask=mask.tril()), inputs)


def test_strides_change_no_bit() -> None:
    q, k, v = torch.randn(2, 70, 3, 4, 16).permute(2, 0, 3, 1, 4)
    out = ours(q, k, v, is_causal=True)
    assert out.transpose(1, 2).is_contiguous()
    assert out.equal(ours(q.contiguous(), k.mT.contiguous().mT, v.contiguous(), is_causal=True))


def test_nothing_is_copied() -> None:
    q, k, v = (x.requires_grad_() for x in torch.randn(2, 70, 3, 4, 16).permute(2, 0, 3, 1, 4))
    mask, d_out = torch.rand(2, 1, 1, 70) < 0.7, torch.randn(q.shape)
    with torch.profiler.profile() as profile:
        torch.autograd.grad(ours(q, k, v, mask), (q, k, v), d_out)
    called = {event.key for event in profile.key_averages()}
    assert {"flopgate_attention::forward", "flopgate_attention::backward"} <= called
    assert not {"aten::copy_", "aten::clone"} & called


def test_autocast() -> None:
    x = torch.randn(1, 2, 9, 8)
    with torch.autocast("cpu", torch.bfloat16):
        out = ours(x, x, x.bfloat16())
    assert out.equal(ours(x.bfloat16(), x.bfloat16(), x.bfloat16()))


def test_it_compiles_as_one_graph() -> None:
    compiled = torch.compile(partial(ours, is_causal=True), fullgraph=True, backend="aot_eager")
    for tokens in (9, 20):
        inputs = [torch.randn(2, tokens, 3, 8).transpose(1, 2) for _ in range(3)]
        check_with_gradients(compiled, partial(theirs, is_causal=True), inputs)


def test_a_first_call_does_not_import_the_compiler() -> None:
    code = """import sys, torch, flopgate_attention
x = torch.ones(1, 1, 2, 2, requires_grad=True)
flopgate_attention.attention(x, x, x).sum().backward()
assert "torch._dynamo" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_gil_is_released_and_one_thread_means_one() -> None:
    x = torch.randn(1, 8, 4096, 64)
    ours(x[:, :, :8], x, x)
    time.sleep(0.5)  # LLVM's OpenMP lets its threads spin for 0.2 s after a call
    ticks: list[float] = []
    done = threading.Event()

    def tick() -> None:
        while not done.wait(0.002):
            ticks.append(time.perf_counter())

    ticker, threads = threading.Thread(target=tick), torch.get_num_threads()
    torch.set_num_threads(1)
    ticker.start()
    start, process, own = time.perf_counter(), time.process_time(), time.thread_time()
    ours(x, x, x)
    end, process, own = time.perf_counter(), time.process_time() - process, time.thread_time() - own
    done.set()
    ticker.join()
    torch.set_num_threads(threads)
    assert any(0.3 < (moment - start) / (end - start) < 0.7 for moment in ticks)
    assert own > 0.7 * process


def test_what_it_cannot_do_is_an_error() -> None:
    x = torch.randn(1, 4, 5, 8)
    with pytest.raises(NotImplementedError, match="dropout"):
        ours(x, x, x, dropout_p=0.1)
    with pytest.raises(NotImplementedError, match="float64"):
        ours(x.double(), x.double(), x.double())
    with pytest.raises(NotImplementedError, match="only the CPU"):
        ours(x, x.to("meta"), x)
    with pytest.raises(NotImplementedError, match="sparse"):
        ours(x, x, x.to_sparse())
    with pytest.raises(NotImplementedError, match="CausalBias"):
        ours(x, x, x, causal_lower_right(5, 5))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        ours(forward_ad.make_dual(x, x), x, x)
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(lambda q: ours(q, x, x), (x,), (x,))
    one = torch.tensor(1.0)
    with pytest.raises(NotImplementedError, match="forward-mode"):
        jvp = torch.func.jvp
        jvp(lambda q: jvp(lambda s: ours(q, x, x) * s, (one,), (one,))[1], (x,), (x,))
    q = x.clone().requires_grad_()
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        torch.autograd.grad(ours(q, x, x), q, forward_ad.make_dual(x, x))
    (d_q,) = torch.autograd.grad(ours(q, x, x).sum(), q, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        d_q.sum().backward()


def test_bad_inputs_are_named() -> None:
    x = torch.randn(2, 4, 5, 8)
    with pytest.raises(ValueError, match="enable_gqa"):
        ours(x, x[:, :2], x[:, :2])
    with pytest.raises(ValueError, match="multiple of kv_heads"):
        ours(x, x[:, :3], x[:, :3], enable_gqa=True)
    with pytest.raises(ValueError, match=r"key \[2, 4, 5, 7\]"):
        ours(x, x[..., :7], x)
    with pytest.raises(ValueError, match="5 keys, but 4 values"):
        ours(x, x, x[:, :, :4])
    with pytest.raises(ValueError, match="batches"):
        ours(torch.randn(3, 4, 5, 8), x, x)
    with pytest.raises(ValueError, match="does not broadcast"):
        ours(x, x, x, torch.ones(4, 5))
    with pytest.raises(TypeError, match="float16"):
        ours(x, x.half(), x)
