#include "reference/sample.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/view_checker.hpp"

namespace flopgate::attention::reference {
namespace {

constexpr std::uint32_t kStreamsPerSeed = 4;

std::vector<std::int32_t> offsets_of(std::span<const std::int64_t> lengths) {
  std::vector<std::int32_t> offsets{0};
  for (const auto length : lengths) {
    offsets.push_back(offsets.back() + static_cast<std::int32_t>(length));
  }
  return offsets;
}

}  // namespace

double Sample::exact_scale() const {
  return scale ? *scale : 1 / std::sqrt(shape.head_dim);
}

std::string Sample::describe() const {
  std::ostringstream text;
  text << detail::name_of(dtype()) << ", batch " << shape.batch << ", heads " << shape.heads << "/"
       << shape.kv_heads << ", lengths " << shape.query_len << "/" << shape.key_len << ", dims "
       << shape.head_dim << "/" << shape.value_dim << ", mask " << static_cast<int>(mask.kind)
       << " of " << mask.size << (query_offsets.empty() ? "" : ", packed") << modifiers.describe();
  return text.str();
}

ForwardArgs Sample::forward_args() {
  return {.shape = shape,
          .q = q.input(),
          .k = k.input(),
          .v = v.input(),
          .out = out.output(),
          .mask = mask,
          .scale = scale,
          .lse = lse,
          .packing = {query_offsets, key_offsets},
          .modifiers = modifiers.views()};
}

BackwardArgs Sample::backward_args() {
  return {.shape = shape,
          .q = q.input(),
          .k = k.input(),
          .v = v.input(),
          .out = out.input(),
          .lse = lse,
          .d_out = d_out.input(),
          .d_q = d_q.output(),
          .d_k = d_k.output(),
          .d_v = d_v.output(),
          .mask = mask,
          .scale = scale,
          .packing = {query_offsets, key_offsets},
          .modifiers = modifiers.views(),
          .d_sinks = d_sinks,
          .d_bias = d_bias.size() == 0 ? OutputView{} : d_bias.output()};
}

void Sample::add_gradients(std::uint32_t seed) {
  d_out = Buffer::random(dtype(), out.size(), kStreamsPerSeed * seed + 3);
  d_q = Buffer(dtype(), q.size());
  d_k = Buffer(dtype(), k.size());
  d_v = Buffer(dtype(), v.size());
  d_sinks.assign(modifiers.sinks.size(), kNaN);
  d_bias = Buffer(modifiers.bias.dtype(), modifiers.bias.size());
}

std::vector<Sequence> Sample::sequences() const {
  std::vector<Sequence> all;
  Shape one = shape;
  one.batch = 1;
  if (query_offsets.empty()) {
    for (std::int64_t batch = 0; batch < shape.batch; ++batch) all.push_back({batch, 0, 0, one});
  }
  for (std::size_t i = 1; i < query_offsets.size(); ++i) {
    one.query_len = query_offsets[i] - query_offsets[i - 1];
    one.key_len = key_offsets[i] - key_offsets[i - 1];
    all.push_back({0, query_offsets[i - 1], key_offsets[i - 1], one});
  }
  return all;
}

std::int64_t Sample::query_row(const Sequence& sequence, std::int64_t head,
                               std::int64_t query) const {
  return (sequence.batch * shape.heads + head) * shape.query_len + sequence.first_query + query;
}

std::int64_t Sample::key_row(const Sequence& sequence, std::int64_t kv_head,
                             std::int64_t key) const {
  return (sequence.batch * shape.kv_heads + kv_head) * shape.key_len + sequence.first_key + key;
}

Sample Sample::alone(const Sequence& sequence) const {
  const auto cut = [&](const Buffer& whole, bool of_keys, std::int64_t channels) {
    const std::int64_t heads = of_keys ? shape.kv_heads : shape.heads;
    const std::int64_t tokens = of_keys ? sequence.shape.key_len : sequence.shape.query_len;
    const std::int64_t run = whole.size() == 0 ? 0 : tokens * channels;
    Buffer part(whole.dtype(), heads * run);
    for (std::int64_t head = 0; head < heads && run > 0; ++head) {
      const std::int64_t row = of_keys ? key_row(sequence, head, 0) : query_row(sequence, head, 0);
      part.copy(head * run, whole, row * channels, run);
    }
    return part;
  };
  return {.shape = sequence.shape,
          .mask = mask,
          .scale = scale,
          .q = cut(q, false, shape.head_dim),
          .k = cut(k, true, shape.head_dim),
          .v = cut(v, true, shape.value_dim),
          .out = cut(out, false, shape.value_dim),
          .lse = cut(Buffer(DType::f32, lse), false, 1).floats(),
          .d_out = cut(d_out, false, shape.value_dim),
          .d_q = cut(d_q, false, shape.head_dim),
          .d_k = cut(d_k, true, shape.head_dim),
          .d_v = cut(d_v, true, shape.value_dim),
          .modifiers = modifiers.alone(shape, sequence),
          .d_bias = pairs_of(d_bias, shape, sequence)};
}

Sample random_sample(const Shape& shape, const Mask& mask, std::uint32_t seed, DType dtype) {
  const std::int64_t queries = shape.batch * shape.heads * shape.query_len;
  const std::int64_t keys = shape.batch * shape.kv_heads * shape.key_len;
  return {.shape = shape,
          .mask = mask,
          .q = Buffer::random(dtype, queries * shape.head_dim, kStreamsPerSeed * seed),
          .k = Buffer::random(dtype, keys * shape.head_dim, kStreamsPerSeed * seed + 1),
          .v = Buffer::random(dtype, keys * shape.value_dim, kStreamsPerSeed * seed + 2),
          .out = Buffer(dtype, queries * shape.value_dim),
          .lse = std::vector(queries, kNaN)};
}

Sample random_packed_sample(Shape shape, std::span<const std::int64_t> query_lens,
                            std::span<const std::int64_t> key_lens, const Mask& mask,
                            std::uint32_t seed, DType dtype) {
  shape.batch = 1;
  shape.query_len = offsets_of(query_lens).back();
  shape.key_len = offsets_of(key_lens).back();
  Sample sample = random_sample(shape, mask, seed, dtype);
  sample.query_offsets = offsets_of(query_lens);
  sample.key_offsets = offsets_of(key_lens);
  return sample;
}

}  // namespace flopgate::attention::reference
