// A benchmark case, its inputs, and the check of its output.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reference/sample.hpp"

namespace flopgate::attention::bench {

/// Self-attention, with values as wide as keys.
struct Case {
  Mask mask;
  std::int64_t batch;
  std::int64_t heads;
  std::int64_t kv_heads;
  std::int64_t length;
  std::int64_t head_dim;

  Shape shape() const { return {batch, heads, kv_heads, length, length, head_dim, head_dim}; }

  /// Such as forward/f32/window/b:1/h:8/kv:8/s:2048/d:128/w:512.
  std::string name() const;

  /// The FLOPs of both products over the visible query-key pairs.
  std::int64_t flops() const;
};

class Workload {
 public:
  explicit Workload(const Case& bench_case);

  /// The call to time.
  ForwardArgs args() { return sample_.args(); }

  /// Whether a few rows spread over the output match the reference; it spoils them for next time.
  bool consume_output();

 private:
  struct Probe {
    std::int64_t row;
    std::vector<double> expected;
  };

  reference::Sample sample_;
  std::vector<Probe> probes_;
};

}  // namespace flopgate::attention::bench
