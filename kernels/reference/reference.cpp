#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace flopgate::attention::reference {

bool sees(const Mask& mask, const Shape& shape, std::int64_t query, std::int64_t key) {
  const std::int64_t keys_back = (shape.key_len - key) - (shape.query_len - query);
  switch (mask.kind) {
    case MaskKind::none:
      return true;
    case MaskKind::causal:
      return keys_back >= 0;
    case MaskKind::window:
      return keys_back >= 0 && keys_back < mask.size;
    case MaskKind::chunked:
      return keys_back >= 0 && key / mask.size == (key + keys_back) / mask.size;
  }
  return false;
}

std::vector<double> expected_row(const Sample& sample, std::int64_t row) {
  const Shape& shape = sample.shape;
  const std::int64_t query = row % shape.query_len;
  const std::int64_t head = row / shape.query_len % shape.heads;
  const std::int64_t batch = row / shape.query_len / shape.heads;
  const std::int64_t kv_head = head * shape.kv_heads / shape.heads;
  const std::int64_t first_key = (batch * shape.kv_heads + kv_head) * shape.key_len;
  const double scale = sample.scale ? *sample.scale : 1 / std::sqrt(shape.head_dim);

  struct Term {
    double score;
    const float* value;
  };
  std::vector<Term> terms;
  double max_score = -std::numeric_limits<double>::infinity();
  const float* const q = &sample.q[row * shape.head_dim];
  for (std::int64_t key = 0; key < shape.key_len; ++key) {
    if (!sees(sample.mask, shape, query, key)) continue;
    const float* const k = &sample.k[(first_key + key) * shape.head_dim];
    double dot = 0;
    for (std::int64_t c = 0; c < shape.head_dim; ++c) dot += static_cast<double>(q[c]) * k[c];
    terms.push_back({scale * dot, &sample.v[(first_key + key) * shape.value_dim]});
    max_score = std::max(max_score, scale * dot);
  }

  double total = 0;
  for (const Term& term : terms) total += std::exp(term.score - max_score);
  std::vector<double> out(shape.value_dim);
  for (const Term& term : terms) {
    const double weight = std::exp(term.score - max_score) / total;
    for (std::int64_t c = 0; c < shape.value_dim; ++c) out[c] += weight * term.value[c];
  }
  return out;
}

double max_error(std::span<const float> actual, std::span<const double> expected) {
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(actual[i] - expected[i]);
    if (std::isnan(error)) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace flopgate::attention::reference
