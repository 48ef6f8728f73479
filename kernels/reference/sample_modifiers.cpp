#include "reference/sample_modifiers.hpp"

#include <cmath>

namespace flopgate::attention::reference {

Modifiers SampleModifiers::views() const {
  return {
      .soft_cap = soft_cap,
      .sinks = sinks,
      .alibi_slopes = alibi_slopes,
      .bias = bias.size() == 0 ? InputView{} : bias.input(),
      .visible = {.entries = visible, .block_queries = block_queries, .block_keys = block_keys}};
}

std::string SampleModifiers::describe() const {
  std::string text;
  if (soft_cap) text += ", soft cap " + std::to_string(*soft_cap);
  if (!sinks.empty()) text += ", sinks";
  if (!alibi_slopes.empty()) text += ", ALiBi";
  if (bias.size() > 0) text += ", bias";
  if (visible.empty()) return text;
  return text + ", blocks of " + std::to_string(block_queries) + "x" + std::to_string(block_keys);
}

bool SampleModifiers::shows(const Shape& whole, const Sequence& sequence, std::int64_t head,
                            std::int64_t query, std::int64_t key) const {
  if (visible.empty()) return true;
  const std::int64_t rows = (whole.query_len - 1) / block_queries + 1;
  const std::int64_t columns = (whole.key_len - 1) / block_keys + 1;
  const std::int64_t row =
      (sequence.batch * whole.heads + head) * rows + (sequence.first_query + query) / block_queries;
  return visible.at(row * columns + (sequence.first_key + key) / block_keys) != 0;
}

SampleModifiers SampleModifiers::alone(const Shape& whole, const Sequence& sequence) const {
  SampleModifiers part{soft_cap, sinks, alibi_slopes, pairs_of(bias, whole, sequence)};
  const Shape& shape = sequence.shape;
  for (std::int64_t row = 0; !visible.empty() && row < shape.heads * shape.query_len; ++row) {
    for (std::int64_t key = 0; key < shape.key_len; ++key) {
      part.visible.push_back(
          shows(whole, sequence, row / shape.query_len, row % shape.query_len, key) ? 1 : 0);
    }
  }
  return part;
}

void SampleModifiers::add_sinks(std::int64_t heads) {
  for (std::int64_t head = 0; head < heads; ++head) {
    sinks.push_back(2 + 4 * std::cos(static_cast<float>(head)));
  }
}

void SampleModifiers::add_alibi(std::int64_t heads) {
  for (std::int64_t head = 1; head <= heads; ++head) {
    alibi_slopes.push_back(std::exp2(-8 * static_cast<float>(head) / static_cast<float>(heads)));
  }
}

std::int64_t pair_index(const Shape& whole, const Sequence& sequence, std::int64_t head,
                        std::int64_t query, std::int64_t key) {
  const std::int64_t row =
      (sequence.batch * whole.heads + head) * whole.query_len + sequence.first_query + query;
  return row * whole.key_len + sequence.first_key + key;
}

Buffer pairs_of(const Buffer& tensor, const Shape& whole, const Sequence& sequence) {
  if (tensor.size() == 0) return {};
  const Shape& shape = sequence.shape;
  Buffer part(tensor.dtype(), shape.heads * shape.query_len * shape.key_len);
  for (std::int64_t row = 0; row < shape.heads * shape.query_len; ++row) {
    part.copy(row * shape.key_len, tensor,
              pair_index(whole, sequence, row / shape.query_len, row % shape.query_len, 0),
              shape.key_len);
  }
  return part;
}

}  // namespace flopgate::attention::reference
