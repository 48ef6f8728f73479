// The C functions that the Python package calls through ctypes. They need neither Python's headers
// nor PyTorch's, so one build serves every version of both. _bridge.py mirrors the structs.
#include <cstdint>
#include <cstdio>
#include <exception>
#include <new>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "flopgate/attention.hpp"
#include "flopgate/paged.hpp"

namespace flopgate::attention::bridge {

/// All zeros if it is not given.
struct Tensor {
  void* data;
  std::int64_t size;
  std::int64_t dtype;
  Strides strides;

  template <typename Void>
  View<Void> view() const {
    return {data, static_cast<std::size_t>(size), static_cast<DType>(dtype), strides};
  }
  InputView input() const { return view<const void>(); }
  OutputView output() const { return view<void>(); }

  template <typename Element = float>
  std::span<Element> elements() const {
    return {static_cast<Element*>(data), static_cast<std::size_t>(size)};
  }
};

struct Call {
  Shape shape;
  std::int64_t mask_kind, mask_size, block_queries, block_keys, threads, has_soft_cap;
  float scale, soft_cap;
  Tensor q, k, v, out, lse, sinks, alibi_slopes, bias, visible;
  Tensor d_out, d_q, d_k, d_v, d_sinks, d_bias;
  char error[256];
};

enum Status : int { kDone, kBadArgument, kNoMemory, kFailed };

namespace {

/// Fills the fields that all three kinds of arguments have.
template <typename Args>
Args with_shared_fields(const Call& call, Args args) {
  args.q = call.q.input();
  args.lse = call.lse.elements();
  args.mask = {static_cast<MaskKind>(call.mask_kind), call.mask_size};
  args.scale = call.scale;
  args.threads = static_cast<int>(call.threads);
  args.modifiers = {.sinks = call.sinks.elements(),
                    .alibi_slopes = call.alibi_slopes.elements(),
                    .bias = call.bias.input(),
                    .visible = {call.visible.elements<const std::uint8_t>(), call.visible.strides,
                                call.block_queries, call.block_keys}};
  if (call.has_soft_cap != 0) args.modifiers.soft_cap = call.soft_cap;
  return args;
}

/// The decoding kernel reads pages, so each batch entry's keys are given to it as one page.
void decode(const Call& call) {
  const Shape& shape = call.shape;
  std::vector<std::int32_t> numbers(shape.batch + 1);
  std::iota(numbers.begin(), numbers.end(), 0);
  const std::vector lengths(shape.batch, static_cast<std::int32_t>(shape.key_len));
  const PoolShape pool{shape.batch, shape.key_len, shape.kv_heads, shape.head_dim, shape.value_dim};
  forward_paged(with_shared_fields(call, PagedArgs{.pool = {pool, call.k.input(), call.v.input()},
                                                   .table = {numbers, numbers, lengths},
                                                   .heads = shape.heads,
                                                   .out = call.out.output()}));
}

void run_forward(const Call& call) {
  if (call.shape.query_len == 1 && call.shape.key_len > 0) return decode(call);
  forward(with_shared_fields(call, ForwardArgs{.shape = call.shape,
                                               .k = call.k.input(),
                                               .v = call.v.input(),
                                               .out = call.out.output()}));
}

void run_backward(const Call& call) {
  backward(with_shared_fields(call, BackwardArgs{.shape = call.shape,
                                                 .k = call.k.input(),
                                                 .v = call.v.input(),
                                                 .out = call.out.input(),
                                                 .d_out = call.d_out.input(),
                                                 .d_q = call.d_q.output(),
                                                 .d_k = call.d_k.output(),
                                                 .d_v = call.d_v.output(),
                                                 .d_sinks = call.d_sinks.elements(),
                                                 .d_bias = call.d_bias.output()}));
}

Status status_of(void (*run)(const Call&), Call& call) {
  const auto fail = [&](Status status, const std::exception& error) {
    std::snprintf(call.error, sizeof call.error, "%s", error.what());
    return status;
  };
  try {
    run(call);
    return kDone;
  } catch (const std::invalid_argument& error) {
    return fail(kBadArgument, error);
  } catch (const std::bad_alloc& error) {
    return fail(kNoMemory, error);
  } catch (const std::exception& error) {
    return fail(kFailed, error);
  }
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] std::int64_t flopgate_attention_call_bytes() {
  return sizeof(Call);
}

[[gnu::visibility("default")]] int flopgate_attention_forward(Call* call) {
  return status_of(run_forward, *call);
}

[[gnu::visibility("default")]] int flopgate_attention_backward(Call* call) {
  return status_of(run_backward, *call);
}
}

}  // namespace flopgate::attention::bridge
