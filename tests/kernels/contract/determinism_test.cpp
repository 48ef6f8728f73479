#include "kernels/contract/checks.hpp"

namespace flopgate::attention::test {
namespace {

/// A dense [batch][heads][tokens][dim] tensor laid out as [batch][tokens][heads][dim + padding].
struct TokenMajor {
  Strides strides;
  Buffer buffer;

  TokenMajor(const Buffer& dense, std::int64_t batch, std::int64_t heads, std::int64_t tokens) {
    const std::int64_t rows = batch * heads * tokens;
    const std::int64_t dim = dense.size() / rows;
    const std::int64_t pitch = dim + abilities().stride_multiple;
    strides = {tokens * heads * pitch, pitch, heads * pitch};
    buffer = Buffer(dense.dtype(), rows * pitch);
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t at = row / tokens / heads * strides.batch +
                              row / tokens % heads * strides.head + row % tokens * strides.token;
      buffer.copy(at, dense, row * dim, dim);
    }
  }

  InputView input() const { return buffer.input(strides); }
  OutputView output() { return buffer.output(strides); }
  bool operator==(const TokenMajor& other) const { return buffer == other.buffer; }
};

/// The batch's first entry moved to its end.
Sample rotated(Sample sample) {
  for (Buffer* tensor : {&sample.q, &sample.k, &sample.v, &sample.d_out}) {
    const Buffer old = *tensor;
    const std::int64_t entry = old.size() / sample.shape.batch;
    tensor->copy(0, old, entry, old.size() - entry);
    tensor->copy(old.size() - entry, old, 0, entry);
  }
  return sample;
}

}  // namespace

TEST_CASE("neither another run nor the thread count changes a bit") {
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(tiles(1.1))) {
      const Sample sample = make_sample(dtype, {1, 4, 2, tiles(5.2), tiles(5.2), 5, 5}, mask, 1);
      INFO(sample.describe());
      on_every_backend([&](const Backend& on) {
        const Sample first = run(on, sample, abilities().threads ? 1 : 0);
        for (const int threads : {2, 5}) {
          CHECK(differences(run(on, sample, abilities().threads ? threads : 0), first) == kNone);
        }
      });
    }
  }
}

TEST_CASE("splitting or permuting the batch changes no bit") {
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : {Mask::none(), Mask::causal()}) {
      const Sample whole = make_sample(dtype, {3, 2, 1, tiles(2.7), tiles(2.7), 5, 5}, mask, 2);
      INFO(whole.describe());
      const std::vector<reference::Sequence> entries = whole.sequences();
      on_every_backend([&](const Backend& on) {
        const Sample together = run(on, whole);
        const Sample permuted = run(on, rotated(whole));
        for (std::size_t i = 0; i < entries.size(); ++i) {
          const Sample expected = together.alone(entries[i]);
          CHECK(differences(run(on, whole.alone(entries[i])), expected) == kNone);
          CHECK(differences(permuted.alone(entries[(i + 2) % 3]), expected) == kNone);
        }
      });
    }
  }
}

TEST_CASE("a row that must rescale changes no bit of its neighbours") {
  for (const DType dtype : dtypes()) {
    const Sample calm = make_sample(dtype, {1, 1, 1, 16, tiles(5), 8, 8}, Mask::none(), 3);
    const std::int64_t dim = calm.shape.head_dim;
    Sample wild = calm;
    for (std::int64_t c = 0; c < dim; ++c) wild.q.set(c, 100 * calm.k.get(tiles(3.5) * dim + c));
    const auto but_first_row = [](const Buffer& rows) {
      return rows.slice(rows.size() / 16, rows.size() / 16 * 15);
    };
    on_every_backend([&](const Backend& on) {
      CHECK((but_first_row(run(on, wild).out) == but_first_row(run(on, calm).out)));
    });
  }
}

TEST_CASE("strided tensors give the bits of dense ones, and their padding is left alone") {
  for (const DType dtype : dtypes()) {
    const Sample sample =
        make_sample(dtype, {2, 4, 2, tiles(1.2), tiles(1.7), 19, 9}, Mask::causal(), 4);
    const auto per_query = [&](const Buffer& dense) { return TokenMajor(dense, 2, 4, tiles(1.2)); };
    const auto per_key = [&](const Buffer& dense) { return TokenMajor(dense, 2, 2, tiles(1.7)); };
    const TokenMajor q = per_query(sample.q), d_out = per_query(sample.d_out);
    const TokenMajor k = per_key(sample.k), v = per_key(sample.v);
    on_every_backend([&](const Backend& on) {
      TokenMajor out = per_query(sample.out), d_q = per_query(sample.d_q);
      TokenMajor d_k = per_key(sample.d_k), d_v = per_key(sample.d_v);
      std::vector<float> lse = sample.lse;
      on.forward({.shape = sample.shape,
                  .q = q.input(),
                  .k = k.input(),
                  .v = v.input(),
                  .out = out.output(),
                  .mask = sample.mask,
                  .lse = lse});
      on.backward({.shape = sample.shape,
                   .q = q.input(),
                   .k = k.input(),
                   .v = v.input(),
                   .out = out.input(),
                   .lse = lse,
                   .d_out = d_out.input(),
                   .d_q = d_q.output(),
                   .d_k = d_k.output(),
                   .d_v = d_v.output(),
                   .mask = sample.mask});
      const Sample dense = run(on, sample);
      CHECK((out == per_query(dense.out)));
      CHECK((d_q == per_query(dense.d_q)));
      CHECK((d_k == per_key(dense.d_k)));
      CHECK((d_v == per_key(dense.d_v)));
    });
  }
}

TEST_CASE("the output is the same whether or not the log-sum-exp is wanted") {
  for (const DType dtype : dtypes()) {
    const Sample with = reference::random_sample(fitted({1, 2, 1, 70, 90, 8, 8}), {}, 5, dtype);
    Sample without = with;
    without.lse.clear();
    on_every_backend(
        [&](const Backend& on) { CHECK((run(on, without).out == run(on, with).out)); });
  }
}

}  // namespace flopgate::attention::test
