#pragma once

#include <hwy/targets.h>

#include <algorithm>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "flopgate/attention.hpp"
#include "reference/reference.hpp"
#include "reference/sample.hpp"
#include "src/dispatch.hpp"
#include "support/catch.hpp"

namespace flopgate::attention::test {

using reference::random_sample;
using reference::Sample;

/// Runs `body` with dispatch held to each instruction set of this machine in turn.
template <typename Body>
void on_every_instruction_set(const Body& body) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  const auto targets = detail::usable_targets();
  REQUIRE_FALSE(targets.empty());
  for (const std::int64_t target : targets) {
    hwy::SetSupportedTargetsForTest(target);
    INFO("instruction set " << detail::best_kernels().target_name);
    REQUIRE(detail::best_kernels().target == target);
    body();
  }
}

/// The shape and the mask, for a failure's message.
inline std::string describe(const Sample& sample) {
  const Shape& s = sample.shape;
  std::ostringstream text;
  text << "batch " << s.batch << ", heads " << s.heads << "/" << s.kv_heads << ", lengths "
       << s.query_len << "/" << s.key_len << ", dims " << s.head_dim << "/" << s.value_dim
       << ", mask " << static_cast<int>(sample.mask.kind) << " of " << sample.mask.size;
  return text.str();
}

/// The kernel's output for `sample`.
inline std::vector<float> run(Sample sample, int threads = 0) {
  ForwardArgs args = sample.args();
  args.threads = threads;
  forward(args);
  return sample.out;
}

/// Whether both hold the same bits.
inline bool same_bits(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
}

/// Checks every output element against the reference, on every instruction set.
inline void check_against_reference(const Sample& sample, double tolerance = 5e-6) {
  INFO(describe(sample));
  std::vector<double> expected;
  const Shape& shape = sample.shape;
  for (std::int64_t row = 0; row < shape.batch * shape.heads * shape.query_len; ++row) {
    const std::vector<double> values = reference::expected_row(sample, row);
    expected.insert(expected.end(), values.begin(), values.end());
  }
  on_every_instruction_set([&] { CHECK(reference::max_error(run(sample), expected) < tolerance); });
}

/// One mask of each kind.
inline std::vector<Mask> every_mask(std::int64_t size) {
  return {Mask::none(), Mask::causal(), Mask::window(size), Mask::chunked(size)};
}

}  // namespace flopgate::attention::test
