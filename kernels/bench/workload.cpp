#include "bench/workload.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "reference/reference.hpp"
#include "core/key_range.hpp"

namespace flopgate::attention::bench {

std::string Case::name() const {
  const auto argument = [](const std::string& key, std::int64_t value) {
    return "/" + key + ":" + std::to_string(value);
  };
  const auto named = [&](const std::string& mask_name) {
    return "forward/f32/" + mask_name + argument("b", batch) + argument("h", heads) +
           argument("kv", kv_heads) + argument("s", length) + argument("d", head_dim);
  };
  if (mask.kind == MaskKind::window) return named("window") + argument("w", mask.size);
  if (mask.kind == MaskKind::chunked) return named("chunked") + argument("c", mask.size);
  return named(mask.kind == MaskKind::causal ? "causal" : "none");
}

std::int64_t Case::flops() const {
  // Counted with the kernel's own mask, so that a fault in it shows against the gate's formula.
  std::int64_t pairs = 0;
  for (std::int64_t query = 0; query < length; ++query) {
    pairs += detail::visible_keys(mask, shape(), query).size();
  }
  return 2 * batch * heads * (2 * head_dim) * pairs;
}

Workload::Workload(const Case& bench_case)
    : sample_(reference::random_sample(bench_case.shape(), bench_case.mask, 1)) {
  // From the first query of the first head to the last query of the last.
  constexpr std::int64_t kSteps = 3;
  for (std::int64_t step = 0; step <= kSteps; ++step) {
    const std::int64_t head = (bench_case.batch * bench_case.heads - 1) * step / kSteps;
    const std::int64_t row = head * bench_case.length + (bench_case.length - 1) * step / kSteps;
    probes_.push_back({row, reference::expected_row(sample_, row)});
  }
}

bool Workload::consume_output() {
  constexpr double kTolerance = 2e-5;
  const std::int64_t width = sample_.shape.value_dim;
  bool right = true;
  for (const Probe& probe : probes_) {
    const std::span<float> row = std::span(sample_.out).subspan(probe.row * width, width);
    right = right && reference::max_error(row, probe.expected) < kTolerance;
    std::fill(row.begin(), row.end(), std::numeric_limits<float>::quiet_NaN());
  }
  return right;
}

}  // namespace flopgate::attention::bench
