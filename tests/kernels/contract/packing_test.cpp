#include "kernels/contract/checks.hpp"

namespace flopgate::attention::test {
namespace {

/// With empty sequences, and ones with more queries than keys and the reverse.
Sample packed_sample(DType dtype, const Mask& mask) {
  const std::vector<std::int64_t> queries{tiles(1.3), 0, 1, tiles(3.2), 7, 0, tiles(1), 40};
  const std::vector<std::int64_t> keys{tiles(1.3), 0, tiles(2.1), tiles(3.2), 0, 9, tiles(1), 25};
  Sample sample =
      reference::random_packed_sample(fitted({1, 4, 2, 0, 0, 9, 6}), queries, keys, mask, 1, dtype);
  sample.add_gradients(1);
  return sample;
}

}  // namespace

TEST_CASE("packed sequences are accurate") {
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(tiles(0.8))) samples.push_back(packed_sample(dtype, mask));
  }
  check_accuracy(samples);
}

TEST_CASE("a packed sequence has the bits that it has alone") {
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(tiles(0.8))) {
      const Sample sample = packed_sample(dtype, mask);
      on_every_backend([&](const Backend& on) {
        const Sample together = run(on, sample);
        for (const reference::Sequence& sequence : sample.sequences()) {
          const Sample alone = sample.alone(sequence);
          INFO(alone.describe());
          CHECK(differences(run(on, alone), together.alone(sequence)) == kNone);
        }
      });
    }
  }
}

TEST_CASE("a packed sequence is not spoiled by NaN in its neighbours") {
  for (const DType dtype : dtypes()) {
    const std::vector<std::int64_t> lengths{21, 30, 25};
    Sample sample = reference::random_packed_sample(fitted({1, 1, 1, 0, 0, 4, 4}), lengths, lengths,
                                                    Mask::none(), 2, dtype);
    sample.add_gradients(2);
    for (Buffer* tensor : {&sample.q, &sample.k, &sample.v, &sample.d_out}) {
      tensor->fill(0, 21 * sample.shape.head_dim, kNaN);
      tensor->fill(51 * sample.shape.head_dim, 25 * sample.shape.head_dim, kNaN);
    }
    const reference::Sequence middle = sample.sequences()[1];
    on_every_backend([&](const Backend& on) {
      CHECK(differences(run(on, sample).alone(middle), run(on, sample.alone(middle))) == kNone);
    });
  }
}

}  // namespace flopgate::attention::test
