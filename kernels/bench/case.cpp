#include "bench/case.hpp"

#include <array>
#include <vector>

#include "core/key_range.hpp"
#include "core/view_checker.hpp"
#include "reference/spot_check.hpp"

namespace flopgate::attention::bench {
namespace {

constexpr std::uint32_t kSeed = 1;

std::vector<std::int64_t> lengths(const Case& of) {
  if (!of.packed) return std::vector(of.batch, of.length);
  return {of.length / 2, of.length / 3, of.length - of.length / 2 - of.length / 3};
}

}  // namespace

Shape Case::shape() const {
  return {batch, heads, kv_heads, pass == Pass::decode ? 1 : length, length, head_dim, head_dim};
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
  return packed ? text + "/packed" : text;
}

std::int64_t Case::flops() const {
  // Counted with the kernels' own mask, so that a fault in it shows against the gate's formula.
  std::int64_t pairs = 0;
  for (const std::int64_t keys : lengths(*this)) {
    const Shape one{.query_len = pass == Pass::decode ? 1 : keys, .key_len = keys};
    for (std::int64_t query = 0; query < one.query_len; ++query) {
      pairs += detail::visible_keys(mask, one, query).size();
    }
  }
  return (pass == Pass::backward ? 5 : 2) * 2 * heads * head_dim * pairs;
}

std::int64_t Case::bytes() const {
  const std::int64_t queries = batch * heads * shape().query_len;
  const std::int64_t keys_seen =
      pass == Pass::decode ? detail::visible_keys(mask, shape(), 0).size() : length;
  // Q, out, K and V; the backward pass has the gradient of each too.
  const std::int64_t rows =
      (pass == Pass::backward ? 4 : 2) * (queries + batch * kv_heads * keys_seen);
  return rows * head_dim * size_of(dtype) + queries * size_of(DType::f32);
}

reference::Sample Case::sample() const {
  const std::vector<std::int64_t> each = lengths(*this);
  reference::Sample made =
      packed ? reference::random_packed_sample(shape(), each, each, mask, kSeed, dtype)
             : reference::random_sample(shape(), mask, kSeed, dtype);
  if (pass == Pass::backward) made.add_gradients(kSeed);
  return made;
}

reference::PagedSample Case::paged_sample() const {
  return reference::random_paged_sample(shape(), lengths(*this), page_tokens, mask, kSeed, dtype);
}

std::string spot_check_paged(const reference::PagedSample& sample) {
  std::string fault = reference::spot_check_forward(sample.dense(0));
  if (!fault.empty() || sample.requests() == 1) return fault;
  return reference::spot_check_forward(sample.dense(sample.requests() - 1));
}

}  // namespace flopgate::attention::bench
