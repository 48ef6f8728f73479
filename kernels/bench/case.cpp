#include "bench/case.hpp"

#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "core/key_range.hpp"
#include "core/view_checker.hpp"
#include "reference/reference.hpp"
#include "reference/spot_check.hpp"

namespace flopgate::attention::bench {
namespace {

constexpr std::uint32_t kSeed = 1;
constexpr std::int64_t kBlock = 128;
constexpr std::int64_t kBlockPeriod = 4;
constexpr std::int64_t kRotaryChannels = 64;

std::vector<std::int64_t> lengths(const Case& of) {
  if (of.variant != Variant::packed) return std::vector(of.batch, of.length);
  return {of.length / 2, of.length / 3, of.length - of.length / 2 - of.length / 3};
}

std::vector<std::int64_t> query_lengths(const Case& of) {
  if (of.pass != Pass::decode) return lengths(of);
  std::vector<std::int64_t> each(of.batch, 1);
  if (of.variant == Variant::ragged) each.front() = of.length / 8;
  return each;
}

/// A byte for each block of each head, from `shows(row, column)`.
template <typename Shows>
std::vector<std::uint8_t> mask_entries(const Case& of, std::int64_t blocks, const Shows& shows) {
  std::vector<std::uint8_t> entries(of.batch * of.heads * blocks * blocks);
  auto entry = entries.begin();
  for (std::int64_t row = 0; row < of.batch * of.heads * blocks; ++row) {
    const std::int64_t own_row = row % blocks;
    for (std::int64_t column = 0; column < blocks; ++column) *entry++ = shows(own_row, column);
  }
  return entries;
}

reference::SampleModifiers modifiers_of(const Case& of) {
  reference::SampleModifiers made;
  const Shape shape = of.shape();
  if (of.variant == Variant::softcap) made.soft_cap = 50;
  if (of.variant == Variant::sinks) made.add_sinks(of.heads);
  if (of.variant == Variant::alibi) made.add_alibi(of.heads);
  if (of.variant == Variant::bias) {
    made.bias = reference::Buffer::random(of.dtype,
                                          of.batch * of.heads * shape.query_len * of.length, kSeed);
  }
  if (of.variant == Variant::boolean) {
    made.visible = mask_entries(of, of.length, [&](std::int64_t query, std::int64_t key) {
      return reference::sees(of.mask, shape, query, key);
    });
  }
  if (of.variant == Variant::blocks) {
    made.block_queries = made.block_keys = kBlock;
    made.visible = mask_entries(of, of.length / kBlock, [](std::int64_t row, std::int64_t column) {
      return (row - column) % kBlockPeriod == 0;
    });
  }
  return made;
}

}  // namespace

Shape Case::shape() const {
  return {batch,
          heads,
          kv_heads,
          pass == Pass::decode ? 1 : length,
          length,
          head_dim,
          variant == Variant::latent ? head_dim - kRotaryChannels : head_dim};
}

std::string Case::name() const {
  constexpr std::array kPasses{"forward", "backward", "prefill", "decode"};
  constexpr std::array kMasks{"none", "causal", "window", "chunked"};
  std::string text = kPasses.at(static_cast<std::size_t>(pass));
  text.append("/").append(detail::name_of(dtype));
  text.append("/").append(kMasks.at(static_cast<std::size_t>(mask.kind)));
  const auto add = [&](const char* key, std::int64_t value) {
    text.append("/").append(key).append(":").append(std::to_string(value));
  };
  add("b", batch);
  add("h", heads);
  add("kv", kv_heads);
  add("s", length);
  add("d", head_dim);
  if (mask.kind == MaskKind::window) add("w", mask.size);
  if (mask.kind == MaskKind::chunked) add("c", mask.size);
  if (pass == Pass::prefill || pass == Pass::decode) add("p", page_tokens);
  constexpr std::array kVariants{"",         "/packed", "/softcap", "/sinks",  "/alibi", "/bias",
                                 "/boolean", "/blocks", "/int8",    "/latent", "/ragged"};
  return text + kVariants.at(static_cast<std::size_t>(variant));
}

std::int64_t Case::flops() const {
  // Counted with the kernels' own mask, so that a fault in it shows against the gate's formula.
  std::int64_t pairs = 0;
  const std::vector<std::int64_t> queries = query_lengths(*this), keys = lengths(*this);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Shape one{.query_len = queries[i], .key_len = keys[i]};
    for (std::int64_t query = 0; query < one.query_len; ++query) {
      pairs += detail::visible_keys(mask, one, query).size();
    }
  }
  if (variant == Variant::blocks) pairs /= kBlockPeriod;
  return (pass == Pass::backward ? 5 : 2) * heads * (head_dim + shape().value_dim) * pairs;
}

std::int64_t Case::bytes() const {
  const std::vector<std::int64_t> asking = query_lengths(*this);
  const std::int64_t queries = heads * std::reduce(asking.begin(), asking.end());
  const std::int64_t keys =
      batch * kv_heads *
      (pass == Pass::decode ? detail::visible_keys(mask, shape(), 0).size() : length);
  const std::int64_t both = head_dim + shape().value_dim;
  std::int64_t key_bytes = (variant == Variant::latent ? head_dim : both) * size_of(dtype);
  if (variant == Variant::int8) key_bytes = both + 2 * size_of(DType::f32);
  // Q, out, K and V; the backward pass has the gradient of each too.
  return (pass == Pass::backward ? 2 : 1) * (queries * both * size_of(dtype) + keys * key_bytes) +
         queries * size_of(DType::f32);
}

reference::Sample Case::sample() const {
  const std::vector<std::int64_t> each = lengths(*this);
  reference::Sample made =
      variant == Variant::packed
          ? reference::random_packed_sample(shape(), each, each, mask, kSeed, dtype)
          : reference::random_sample(shape(), mask, kSeed, dtype);
  made.modifiers = modifiers_of(*this);
  if (variant == Variant::boolean) made.mask = Mask::none();
  if (pass == Pass::backward) made.add_gradients(kSeed);
  // A bias is more often a mask than something learned.
  made.d_bias = {};
  return made;
}

reference::StoredSample Case::stored_sample() const {
  reference::PagedSample made =
      reference::random_paged_sample(shape(), lengths(*this), page_tokens, mask, kSeed, dtype);
  if (variant == Variant::ragged) reference::make_ragged(made, query_lengths(*this), kSeed);
  made.modifiers = modifiers_of(*this);
  return {std::move(made), variant == Variant::int8, variant == Variant::latent};
}

std::string spot_check_paged(const reference::PagedSample& sample) {
  std::string fault = reference::spot_check_forward(sample.dense(0));
  if (!fault.empty() || sample.requests() == 1) return fault;
  return reference::spot_check_forward(sample.dense(sample.requests() - 1));
}

}  // namespace flopgate::attention::bench
