#include "passes.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>

#include "arena.hpp"
#include "relay.hpp"
#include "schedule.hpp"

namespace flopgate::attention::detail {
namespace {

int resolved(int threads) {
  return threads > 0 ? threads : omp_get_max_threads();
}

int threads_for(std::span<const Block> blocks, int threads) {
  return static_cast<int>(std::min<std::int64_t>(resolved(threads), std::ssize(blocks)));
}

std::int64_t most_rows(std::span<const Block> blocks) {
  return std::ranges::max(blocks, {}, &Block::size).size();
}

float* first_cache_line(float* floats) {
  const std::uintptr_t place = reinterpret_cast<std::uintptr_t>(floats) / sizeof(float);
  return floats + (kCacheLineFloats - place % kCacheLineFloats);
}

/// Calls `run(block, own, shared)` with the blocks' numbers in order. `own` is the thread's memory.
template <typename Run>
void hand_out(std::int64_t blocks, int threads, std::int64_t own_floats, std::int64_t shared_floats,
              const Run& run) {
  // Allocated here because an exception cannot leave a parallel region, and in one piece because
  // malloc then keeps it from call to call.
  const std::int64_t floats = threads * own_floats + shared_floats;
  const auto memory = std::make_unique_for_overwrite<float[]>(floats + kCacheLineFloats);
  float* const first = first_cache_line(memory.get());
  float* const shared = first + threads * own_floats;

  // OpenMP's dynamic schedule promises no order, and the relay needs one.
  std::atomic<std::int64_t> next = 0;
#pragma omp parallel num_threads(threads)
  {
    float* const own = first + omp_get_thread_num() * own_floats;
    for (std::int64_t block = next++; block < blocks; block = next++) run(block, own, shared);
  }
}

void attend(const CheckedForward& call, std::span<const Head> heads, int threads,
            const Kernels& kernels) {
  const std::int64_t rows = rows_for_cache(second_cache_bytes(), [&](std::int64_t tried) {
    return kernels.forward_floats(call.operation, tried) * size_of(DType::f32);
  });
  const std::vector<Block> blocks = forward_blocks(heads, resolved(threads), rows);
  if (blocks.empty()) return;
  hand_out(std::ssize(blocks), threads_for(blocks, threads),
           kernels.forward_floats(call.operation, most_rows(blocks)), 0,
           [&](std::int64_t i, float* own, float*) { kernels.forward(call, blocks[i], own); });
}

/// A sink's value is zero, so its score's gradient in a row is its weight times minus the mean.
void sum_sink_gradients(const CheckedBackward& call, std::span<const float> means) {
  const Shape& shape = call.operation.shape;
  for (std::int64_t head = 0; head < shape.heads; ++head) {
    const float sink = call.operation.modifiers.sinks[head];
    double sum = 0;
    for (std::int64_t batch = 0; batch < shape.batch && !std::isinf(sink); ++batch) {
      const std::int64_t first = (batch * shape.heads + head) * shape.query_len;
      for (std::int64_t row = first; row < first + shape.query_len; ++row) {
        sum -= static_cast<double>(std::exp(sink - call.lse[row])) * means[row];
      }
    }
    call.d_sinks[head] = static_cast<float>(sum);
  }
}

void differentiate(const CheckedBackward& call, float* means, int threads, const Kernels& kernels) {
  const std::vector<Head> heads = heads_of(call.operation);
  const std::vector<Block> blocks = backward_blocks(heads);
  if (blocks.empty()) return;
  threads = threads_for(blocks, threads);
  const std::vector<std::int64_t> order = backward_order(blocks, threads);
  Relay relay(heads, blocks, threads);
  hand_out(std::ssize(blocks), threads, kernels.backward_floats(call.operation, most_rows(blocks)),
           relay.floats(), [&](std::int64_t turn, float* own, float* shared) {
             const std::int64_t i = order[turn];
             kernels.backward(call, blocks[i], relay.start(i, shared), means, own);
             relay.finish(i);
           });
}

}  // namespace

void run_forward(const CheckedForward& call, int threads, const Kernels& kernels) {
  if (call.operation.shape.query_len == 0) return;
  attend(call, heads_of(call.operation), threads, kernels);
}

void run_prefill(const CheckedForward& call, std::span<const Head> heads, int threads,
                 const Kernels& kernels) {
  attend(call, heads, threads, kernels);
}

void run_backward(const CheckedBackward& call, int threads, const Kernels& kernels) {
  if (call.d_sinks == nullptr) return differentiate(call, nullptr, threads, kernels);
  const Shape& shape = call.operation.shape;
  std::vector<float> means(shape.batch * shape.heads * shape.query_len);
  differentiate(call, means.data(), threads, kernels);
  sum_sink_gradients(call, means);
}

}  // namespace flopgate::attention::detail
