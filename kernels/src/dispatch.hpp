// The code that is compiled once per instruction set, and the choice among them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "problem.hpp"
#include "relay.hpp"

namespace flopgate::attention::detail {

struct Kernels {
  /// Highway's bit for the instruction set.
  std::int64_t target;
  const char* target_name;
  /// Whether products are of pairs of bf16, which serves that dtype alone.
  bool pairs;

  /// The floats of scratch memory, aligned to a cache line, for a block of up to `rows`.
  std::int64_t (*forward_floats)(const Operation& operation, std::int64_t rows);
  std::int64_t (*backward_floats)(const Operation& operation, std::int64_t rows);

  /// Writes the block's rows of `out` and `lse`.
  void (*forward)(const CheckedForward& call, const Block& block, float* scratch);
  /// Writes the block's rows of `d_q`, and adds its share to `d_k` and `d_v`. Unless it is null,
  /// `means` receives each row's out . d_out, laid out like `lse`.
  void (*backward)(const CheckedBackward& call, const Block& block, const Relay::Leg& leg,
                   float* means, float* scratch);

  /// Apply the softmax's exp2 and the soft cap's tanh in place, so that their errors can be
  /// measured.
  void (*exp2)(std::span<float> values);
  void (*tanh)(std::span<float> values);
};

/// The kernels for the best instruction set that Highway allows at this moment.
Kernels best_kernels(DType dtype);

/// Highway's bits for the instruction sets that are both compiled in and present, best first.
std::vector<std::int64_t> usable_targets();

}  // namespace flopgate::attention::detail
