#include "reference/spot_check.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/reference.hpp"

namespace flopgate::attention::reference {
namespace {

// The spots go from the first token of the first head to the last token of the last.
constexpr std::int64_t kSteps = 3;

std::int64_t spot(std::int64_t step, std::int64_t count) {
  return (count - 1) * step / kSteps;
}

std::vector<float> row_of(const Buffer& buffer, std::int64_t row, std::int64_t channels) {
  return buffer.floats(row * channels, channels);
}

double dot(const std::vector<float>& a, const std::vector<float>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

void add_scaled(std::vector<double>& sums, double factor, const std::vector<float>& terms) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += factor * terms[i];
}

std::string compare(const std::string& name, const Buffer& buffer, std::int64_t row,
                    const std::vector<double>& expected, double slack = 1) {
  // Eight times the dtype's rounding, at the row's largest element; sums in f32 set the floor.
  constexpr double kFloor = 5e-5;
  const DType dtype = buffer.dtype();
  const double share = dtype == DType::bf16 ? 0x1p-6 : (dtype == DType::fp16 ? 0x1p-9 : 0x1p-16);
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  const std::vector<float> actual = row_of(buffer, row, std::ssize(expected));
  const double error = max_error(std::vector<double>(actual.begin(), actual.end()), expected);
  if (error <= slack * (share * largest + kFloor)) return {};
  return "row " + std::to_string(row) + " of " + name + " is off by " + std::to_string(error) +
         " from the double-precision reference, whose largest element is " +
         std::to_string(largest);
}

/// One KV head of one sequence, with the query heads that share it.
struct Group {
  const Sample& sample;
  const Sequence& sequence;
  std::int64_t kv_head;
  double slack;
  const Shape& shape = sequence.shape;
  std::int64_t size = shape.heads / shape.kv_heads;

  /// A query of one of those heads.
  struct Query {
    std::int64_t head, token, row;
  };

  Query query_at(std::int64_t member, std::int64_t token) const {
    const std::int64_t head = kv_head * size + member;
    return {head, token, sample.query_row(sequence, head, token)};
  }

  Query spotted(std::int64_t step) const {
    return query_at(spot(step, size), spot(step, shape.query_len));
  }

  bool shows(const Query& query, std::int64_t key) const {
    return sees(sample.mask, shape, query.token, key) &&
           sample.modifiers.shows(sample.shape, sequence, query.head, query.token, key);
  }

  std::vector<float> key_of(std::int64_t key) const {
    return row_of(sample.k, sample.key_row(sequence, kv_head, key), shape.head_dim);
  }

  std::vector<float> value_of(std::int64_t key) const {
    return row_of(sample.v, sample.key_row(sequence, kv_head, key), shape.value_dim);
  }

  /// The score, and its derivative by the dot product.
  std::pair<double, double> score(const Query& query, std::int64_t key) const {
    const SampleModifiers& with = sample.modifiers;
    double slope = sample.exact_scale();
    double value = slope * dot(row_of(sample.q, query.row, shape.head_dim), key_of(key));
    if (with.soft_cap) {
      const double ratio = std::tanh(value / *with.soft_cap);
      value = ratio * *with.soft_cap;
      slope *= 1 - ratio * ratio;
    }
    if (!with.alibi_slopes.empty()) {
      const std::int64_t keys_back = (shape.key_len - key) - (shape.query_len - query.token);
      value -= with.alibi_slopes[query.head] * static_cast<double>(std::abs(keys_back));
    }
    if (with.bias.size() > 0) {
      value += with.bias.get(pair_index(sample.shape, sequence, query.head, query.token, key));
    }
    return {value, slope};
  }

  double weight(const Query& query, std::int64_t key) const {
    return std::exp(score(query, key).first - sample.lse[query.row]);
  }

  /// The gradient of the dot product of a query and a key.
  double slope(const Query& query, std::int64_t key) const {
    const std::vector<float> d_out = row_of(sample.d_out, query.row, shape.value_dim);
    return score(query, key).second * weight(query, key) *
           (dot(d_out, value_of(key)) - dot(d_out, row_of(sample.out, query.row, shape.value_dim)));
  }

  std::string check_out(std::int64_t step) const {
    const Query query = spotted(step);
    const std::vector<float>& sinks = sample.modifiers.sinks;
    // The samples' scores are far from overflowing a double.
    double total = sinks.empty() ? 0 : std::exp(static_cast<double>(sinks[query.head]));
    std::vector<double> out(shape.value_dim);
    for (std::int64_t key = 0; key < shape.key_len; ++key) {
      if (!shows(query, key)) continue;
      const double power = std::exp(score(query, key).first);
      add_scaled(out, power, value_of(key));
      total += power;
    }
    for (double& value : out) value = total == 0 ? 0 : value / total;
    const std::string fault = sample.lse.empty() ? "" : check_lse(query.row, std::log(total));
    return fault.empty() ? compare("out", sample.out, query.row, out, slack) : fault;
  }

  std::string check_lse(std::int64_t row, double expected) const {
    const double limit = sample.dtype() == DType::f32 ? 1e-4 : 5e-3;
    const double lse = sample.lse[row];
    if (lse == expected || std::abs(lse - expected) <= limit) return {};
    return "row " + std::to_string(row) + " of lse is " + std::to_string(lse) + ", not " +
           std::to_string(expected) +
           (std::isinf(lse) && lse < 0 ? ": the query saw no key, so check the mask"
                                       : ": its scores are wrong, so check the scale and the mask");
  }

  std::string check_d_q(std::int64_t step) const {
    const Query query = spotted(step);
    std::vector<double> d_q(shape.head_dim);
    for (std::int64_t key = 0; key < shape.key_len; ++key) {
      if (shows(query, key)) add_scaled(d_q, slope(query, key), key_of(key));
    }
    return compare("d_q", sample.d_q, query.row, d_q);
  }

  std::string check_d_k_and_d_v(std::int64_t step) const {
    if (shape.key_len == 0) return {};
    const std::int64_t key = spot(step, shape.key_len);
    const std::int64_t key_row = sample.key_row(sequence, kv_head, key);
    std::vector<double> d_k(shape.head_dim);
    std::vector<double> d_v(shape.value_dim);
    for (std::int64_t token = 0; token < shape.query_len; ++token) {
      for (std::int64_t member = 0; member < size; ++member) {
        const Query query = query_at(member, token);
        if (!shows(query, key)) continue;
        add_scaled(d_k, slope(query, key), row_of(sample.q, query.row, shape.head_dim));
        add_scaled(d_v, weight(query, key), row_of(sample.d_out, query.row, shape.value_dim));
      }
    }
    const std::string fault = compare("d_k", sample.d_k, key_row, d_k);
    return fault.empty() ? compare("d_v", sample.d_v, key_row, d_v) : fault;
  }
};

std::string first_fault(const Sample& sample, std::string (Group::*check)(std::int64_t) const,
                        double slack = 1) {
  std::vector<Sequence> sequences = sample.sequences();
  std::erase_if(sequences, [](const Sequence& one) { return one.shape.query_len == 0; });
  if (sequences.empty()) return "the sample has no query to check";
  for (std::int64_t step = 0; step <= kSteps; ++step) {
    const Group group{sample, sequences[spot(step, std::ssize(sequences))],
                      spot(step, sample.shape.kv_heads), slack};
    std::string fault = (group.*check)(step);
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace

std::string spot_check_forward(const Sample& sample, double slack) {
  return first_fault(sample, &Group::check_out, slack);
}

std::string spot_check_backward(const Sample& sample) {
  const std::string fault = first_fault(sample, &Group::check_d_q);
  return fault.empty() ? first_fault(sample, &Group::check_d_k_and_d_v) : fault;
}

}  // namespace flopgate::attention::reference
