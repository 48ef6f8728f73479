#include "reference/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace flopgate::attention::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename Real>
std::vector<Real> read(const Buffer& buffer, std::int64_t begin, std::int64_t count) {
  const std::vector<float> floats = buffer.floats(begin, count);
  return {floats.begin(), floats.end()};
}

/// One head's keys or values, or their gradients.
template <typename Real>
class Rows {
 public:
  using Vector = std::vector<Real>;

  Rows(Vector elements, std::int64_t channels)
      : channels_(channels), by_key_(std::move(elements)), by_channel_(by_key_.size()) {
    for (std::int64_t i = 0; i < std::ssize(by_key_); ++i) {
      by_channel_[i % channels * keys() + i / channels] = by_key_[i];
    }
  }

  /// The dot product of `vector` with each of `count` rows from `first` on.
  Vector dots(const Vector& vector, std::int64_t first, std::int64_t count) const {
    Vector sums(count);
    for (std::int64_t c = 0; c < channels_; ++c) {
      add_scaled(sums.data(), vector[c], by_channel_.data() + c * keys() + first, count);
    }
    return sums;
  }

  /// The sum of the rows from `first` on, each times its weight.
  Vector weighted_sum(const Vector& weights, std::int64_t first) const {
    Vector sums(channels_);
    for (const Real weight : weights) {
      add_scaled(sums.data(), weight, &by_key_[first++ * channels_], channels_);
    }
    return sums;
  }

  /// Adds `vector`, times each weight, to the rows of `matrix` from `first` on.
  static void add_outer(Vector& matrix, const Vector& weights, std::int64_t first,
                        const Vector& vector) {
    for (const Real weight : weights) {
      add_scaled(&matrix[first++ * vector.size()], weight, vector.data(), std::ssize(vector));
    }
  }

 private:
  static void add_scaled(Real* sums, Real factor, const Real* terms, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) sums[i] += factor * terms[i];
  }

  std::int64_t keys() const { return std::ssize(by_key_) / channels_; }

  std::int64_t channels_;
  Vector by_key_;
  Vector by_channel_;
};

/// Attention for one KV head of one sequence. With floats, each matrix is rounded to the dtype.
template <typename Real>
class Head {
 public:
  using Vector = std::vector<Real>;

  Head(const Sample& sample, const Sequence& sequence, std::int64_t kv_head)
      : sample_(sample),
        sequence_(sequence),
        shape_(sequence.shape),
        kv_head_(kv_head),
        first_row_(sample.key_row(sequence, kv_head, 0)),
        scale_(static_cast<Real>(sample.exact_scale())),
        k_(rows_of(sample.k, shape_.head_dim)),
        v_(rows_of(sample.v, shape_.value_dim)),
        d_k_(shape_.key_len * shape_.head_dim),
        d_v_(shape_.key_len * shape_.value_dim) {}

  void compute(Results& results) {
    const std::int64_t group = shape_.heads / shape_.kv_heads;
    for (std::int64_t head = kv_head_ * group; head < (kv_head_ + 1) * group; ++head) {
      for (std::int64_t query = 0; query < shape_.query_len; ++query) {
        attend(head, query, results);
      }
    }
    if (sample_.d_out.size() == 0) return;
    std::ranges::copy(rounded(d_k_, scale_), results.d_k.begin() + first_row_ * shape_.head_dim);
    std::ranges::copy(rounded(d_v_), results.d_v.begin() + first_row_ * shape_.value_dim);
  }

 private:
  static constexpr Real kHidden = -std::numeric_limits<Real>::infinity();

  Rows<Real> rows_of(const Buffer& buffer, std::int64_t channels) const {
    return {read<Real>(buffer, first_row_ * channels, shape_.key_len * channels), channels};
  }

  Vector rounded(Vector values, Real factor = 1) const {
    for (Real& value : values) {
      value *= factor;
      if constexpr (std::is_same_v<Real, float>) value = round_to(sample_.dtype(), value);
    }
    return values;
  }

  /// Applies the soft cap, if there is one, and returns its derivative at each score.
  Vector cap(Vector& scores) const {
    Vector slopes(scores.size(), 1);
    if (!sample_.modifiers.soft_cap) return slopes;
    const Real limit = *sample_.modifiers.soft_cap;
    scores = rounded(scores, 1 / limit);
    for (Real& score : scores) score = std::tanh(score);
    scores = rounded(scores);
    for (std::size_t i = 0; i < scores.size(); ++i) slopes[i] = 1 - scores[i] * scores[i];
    scores = rounded(scores, limit);
    return slopes;
  }

  /// Adds ALiBi, the bias and the block mask to the scores of the keys from `first` on.
  void add_terms(Vector& scores, std::int64_t head, std::int64_t query, std::int64_t first) const {
    const SampleModifiers& with = sample_.modifiers;
    const std::int64_t count = std::ssize(scores);
    for (std::int64_t i = 0; !with.alibi_slopes.empty() && i < count; ++i) {
      const std::int64_t keys_back = (shape_.key_len - first - i) - (shape_.query_len - query);
      scores[i] -= static_cast<Real>(std::abs(keys_back)) * with.alibi_slopes[head];
    }
    if (with.bias.size() > 0) {
      const Vector bias =
          read<Real>(with.bias, pair_index(sample_.shape, sequence_, head, query, first), count);
      for (std::int64_t i = 0; i < count; ++i) scores[i] += bias[i];
    }
    for (std::int64_t i = 0; !with.visible.empty() && i < count; ++i) {
      if (!with.shows(sample_.shape, sequence_, head, query, first + i)) scores[i] = kHidden;
    }
    scores = rounded(scores);
  }

  void attend(std::int64_t head, std::int64_t query, Results& results) {
    // Every `Mask` shows one run of keys.
    std::int64_t first = 0;
    std::int64_t end = shape_.key_len;
    while (first < end && !sees(sample_.mask, shape_, query, first)) ++first;
    while (first < end && !sees(sample_.mask, shape_, query, end - 1)) --end;

    const std::int64_t row = sample_.query_row(sequence_, head, query);
    const Vector q = read<Real>(sample_.q, row * shape_.head_dim, shape_.head_dim);
    Vector weights = rounded(k_.dots(q, first, end - first), scale_);
    const Vector cap_slopes = cap(weights);
    add_terms(weights, head, query, first);

    const std::vector<float>& sinks = sample_.modifiers.sinks;
    const Real sink = sinks.empty() ? kHidden : sinks[head];
    Real max = sink;
    for (const Real score : weights) max = std::max(max, score);
    if (max == kHidden) return;
    Real total = std::exp(sink - max);
    for (Real& weight : weights) {
      weight = std::exp(weight - max);
      total += weight;
    }
    weights = rounded(weights, 1 / total);
    results.lse[row] = max + std::log(total);
    std::ranges::copy(rounded(v_.weighted_sum(weights, first)),
                      results.out.begin() + row * shape_.value_dim);
    if (sample_.d_out.size() == 0) return;

    const Vector d_out = read<Real>(sample_.d_out, row * shape_.value_dim, shape_.value_dim);
    Vector d_scores = rounded(v_.dots(d_out, first, end - first));
    Real mean = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) mean += weights[i] * d_scores[i];
    for (std::size_t i = 0; i < weights.size(); ++i)
      d_scores[i] = weights[i] * (d_scores[i] - mean);
    d_scores = rounded(d_scores);
    if (!results.d_sinks.empty()) {
      results.d_sinks[head] -= rounded(rounded({std::exp(sink - max) / total}), mean)[0];
    }
    if (!results.d_bias.empty()) {
      std::ranges::copy(d_scores, results.d_bias.begin() +
                                      pair_index(sample_.shape, sequence_, head, query, first));
    }
    for (std::size_t i = 0; i < weights.size(); ++i) d_scores[i] *= cap_slopes[i];
    d_scores = rounded(d_scores);
    std::ranges::copy(rounded(k_.weighted_sum(d_scores, first), scale_),
                      results.d_q.begin() + row * shape_.head_dim);
    Rows<Real>::add_outer(d_k_, d_scores, first, q);
    Rows<Real>::add_outer(d_v_, weights, first, d_out);
  }

  const Sample& sample_;
  const Sequence& sequence_;
  const Shape& shape_;
  std::int64_t kv_head_;
  std::int64_t first_row_;
  Real scale_;
  Rows<Real> k_, v_;
  Vector d_k_, d_v_;
};

template <typename Real>
Results compute(const Sample& sample) {
  Results results{.out = std::vector<double>(sample.out.size()),
                  .lse = std::vector(sample.lse.size(), -kInfinity),
                  .d_q = std::vector<double>(sample.d_q.size()),
                  .d_k = std::vector<double>(sample.d_k.size()),
                  .d_v = std::vector<double>(sample.d_v.size()),
                  .d_sinks = std::vector<double>(sample.d_sinks.size()),
                  .d_bias = std::vector<double>(sample.d_bias.size())};
  for (const Sequence& sequence : sample.sequences()) {
    for (std::int64_t kv_head = 0; kv_head < sample.shape.kv_heads; ++kv_head) {
      Head<Real>(sample, sequence, kv_head).compute(results);
    }
  }
  return results;
}

}  // namespace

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

Results exact(const Sample& sample) {
  return compute<double>(sample);
}

Results unfused(const Sample& sample) {
  return compute<float>(sample);
}

Results stored(const Sample& sample) {
  const auto all = [](const Buffer& buffer) { return read<double>(buffer, 0, buffer.size()); };
  return {all(sample.out),   {sample.lse.begin(), sample.lse.end()},
          all(sample.d_q),   all(sample.d_k),
          all(sample.d_v),   {sample.d_sinks.begin(), sample.d_sinks.end()},
          all(sample.d_bias)};
}

double max_error(std::span<const double> actual, std::span<const double> expected) {
  if (actual.size() != expected.size()) return kInfinity;
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (actual[i] == expected[i]) continue;  // Equal infinities have no difference.
    const double error = std::abs(actual[i] - expected[i]);
    if (std::isnan(error)) return kInfinity;
    worst = std::max(worst, error);
  }
  return worst;
}

}  // namespace flopgate::attention::reference
