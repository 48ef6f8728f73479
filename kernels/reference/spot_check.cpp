#include "reference/spot_check.hpp"

#include <algorithm>
#include <cmath>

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
                    const std::vector<double>& expected) {
  // Eight times the dtype's rounding, at the row's largest element; sums in f32 set the floor.
  constexpr double kFloor = 5e-5;
  const DType dtype = buffer.dtype();
  const double share = dtype == DType::bf16 ? 0x1p-6 : (dtype == DType::fp16 ? 0x1p-9 : 0x1p-16);
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  const std::vector<float> actual = row_of(buffer, row, std::ssize(expected));
  const double error = max_error(std::vector<double>(actual.begin(), actual.end()), expected);
  if (error <= share * largest + kFloor) return {};
  return "row " + std::to_string(row) + " of " + name + " is off by " + std::to_string(error) +
         " from the double-precision reference, whose largest element is " +
         std::to_string(largest);
}

/// One KV head of one sequence, with the query heads that share it.
struct Group {
  const Sample& sample;
  const Sequence& sequence;
  std::int64_t kv_head;
  const Shape& shape = sequence.shape;
  std::int64_t size = shape.heads / shape.kv_heads;

  /// Rows of the keys that `query` sees.
  std::vector<std::int64_t> keys_of(std::int64_t query) const {
    std::vector<std::int64_t> rows;
    for (std::int64_t key = 0; key < shape.key_len; ++key) {
      if (sees(sample.mask, shape, query, key)) {
        rows.push_back(sample.key_row(sequence, kv_head, key));
      }
    }
    return rows;
  }

  std::int64_t query_row(std::int64_t member, std::int64_t query) const {
    return sample.query_row(sequence, kv_head * size + member, query);
  }

  double score(std::int64_t row, std::int64_t key_row) const {
    return sample.exact_scale() *
           dot(row_of(sample.q, row, shape.head_dim), row_of(sample.k, key_row, shape.head_dim));
  }

  double weight(std::int64_t row, std::int64_t key_row) const {
    return std::exp(score(row, key_row) - sample.lse[row]);
  }

  /// The gradient of the dot product of a query and a key.
  double slope(std::int64_t row, std::int64_t key_row) const {
    const std::vector<float> d_out = row_of(sample.d_out, row, shape.value_dim);
    return sample.exact_scale() * weight(row, key_row) *
           (dot(d_out, row_of(sample.v, key_row, shape.value_dim)) -
            dot(d_out, row_of(sample.out, row, shape.value_dim)));
  }

  std::string check_out(std::int64_t step) const {
    const std::int64_t query = spot(step, shape.query_len);
    const std::int64_t row = query_row(spot(step, size), query);
    double total = 0;  // The samples' scores are far from overflowing a double.
    std::vector<double> out(shape.value_dim);
    for (const std::int64_t key_row : keys_of(query)) {
      const double power = std::exp(score(row, key_row));
      add_scaled(out, power, row_of(sample.v, key_row, shape.value_dim));
      total += power;
    }
    for (double& value : out) value = total == 0 ? 0 : value / total;
    const std::string fault = sample.lse.empty() ? "" : check_lse(row, std::log(total));
    return fault.empty() ? compare("out", sample.out, row, out) : fault;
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
    const std::int64_t query = spot(step, shape.query_len);
    const std::int64_t row = query_row(spot(step, size), query);
    std::vector<double> d_q(shape.head_dim);
    for (const std::int64_t key_row : keys_of(query)) {
      add_scaled(d_q, slope(row, key_row), row_of(sample.k, key_row, shape.head_dim));
    }
    return compare("d_q", sample.d_q, row, d_q);
  }

  std::string check_d_k_and_d_v(std::int64_t step) const {
    if (shape.key_len == 0) return {};
    const std::int64_t key = spot(step, shape.key_len);
    const std::int64_t key_row = sample.key_row(sequence, kv_head, key);
    std::vector<double> d_k(shape.head_dim);
    std::vector<double> d_v(shape.value_dim);
    for (std::int64_t query = 0; query < shape.query_len; ++query) {
      if (!sees(sample.mask, shape, query, key)) continue;
      for (std::int64_t member = 0; member < size; ++member) {
        const std::int64_t row = query_row(member, query);
        add_scaled(d_k, slope(row, key_row), row_of(sample.q, row, shape.head_dim));
        add_scaled(d_v, weight(row, key_row), row_of(sample.d_out, row, shape.value_dim));
      }
    }
    const std::string fault = compare("d_k", sample.d_k, key_row, d_k);
    return fault.empty() ? compare("d_v", sample.d_v, key_row, d_v) : fault;
  }
};

std::string first_fault(const Sample& sample, std::string (Group::*check)(std::int64_t) const) {
  std::vector<Sequence> sequences = sample.sequences();
  std::erase_if(sequences, [](const Sequence& one) { return one.shape.query_len == 0; });
  if (sequences.empty()) return "the sample has no query to check";
  for (std::int64_t step = 0; step <= kSteps; ++step) {
    const Group group{sample, sequences[spot(step, std::ssize(sequences))],
                      spot(step, sample.shape.kv_heads)};
    std::string fault = (group.*check)(step);
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace

std::string spot_check_forward(const Sample& sample) {
  return first_fault(sample, &Group::check_out);
}

std::string spot_check_backward(const Sample& sample) {
  const std::string fault = first_fault(sample, &Group::check_d_q);
  return fault.empty() ? first_fault(sample, &Group::check_d_k_and_d_v) : fault;
}

}  // namespace flopgate::attention::reference
