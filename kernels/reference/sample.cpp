#include "reference/sample.hpp"

#include <limits>

namespace flopgate::attention::reference {
namespace {

std::uint32_t scramble(std::uint32_t bits) {
  constexpr std::uint32_t kGoldenRatio = 0x9E3779B1;
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 15)) * kGoldenRatio;
  return bits;
}

// Hashing the index vectorises, where a generator's state would not: benchmarks pay for this at
// every launch.
std::vector<float> random_floats(std::int64_t count, std::uint32_t stream) {
  std::vector<float> values(count);
  std::uint32_t counter = scramble(stream + 1);
  for (float& value : values) {
    value = static_cast<float>(static_cast<std::int32_t>(scramble(counter++)) >> 8) * 0x1p-22F;
  }
  return values;
}

}  // namespace

ForwardArgs Sample::args() {
  return {.shape = shape,
          .q = input(q),
          .k = input(k),
          .v = input(v),
          .out = output(out),
          .mask = mask,
          .scale = scale};
}

Sample random_sample(const Shape& shape, const Mask& mask, std::uint32_t seed) {
  const std::int64_t queries = shape.batch * shape.heads * shape.query_len;
  const std::int64_t keys = shape.batch * shape.kv_heads * shape.key_len;
  return {.shape = shape,
          .mask = mask,
          .q = random_floats(queries * shape.head_dim, 3 * seed),
          .k = random_floats(keys * shape.head_dim, 3 * seed + 1),
          .v = random_floats(keys * shape.value_dim, 3 * seed + 2),
          .out = std::vector(queries * shape.value_dim, std::numeric_limits<float>::quiet_NaN())};
}

}  // namespace flopgate::attention::reference
