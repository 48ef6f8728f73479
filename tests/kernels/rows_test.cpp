// What the CPU's kernels promise beyond the contract.
#include "kernels/contract/checks.hpp"

namespace flopgate::attention::test {

TEST_CASE("the last query alone gives the bits that it has in the whole sequence") {
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(131)) {
      const Sample whole = reference::random_sample({1, 1, 1, 300, 300, 5, 5}, mask, 3, dtype);
      Sample last = reference::random_sample({1, 1, 1, 1, 300, 5, 5}, mask, 3, dtype);
      last.q = whole.q.slice(299 * 5, 5);
      on_every_backend([&](const Backend& on) {
        CHECK((run(on, last).out == run(on, whole).out.slice(299 * 5, 5)));
      });
    }
  }
}

TEST_CASE("the longest blocks give the bits of the shortest") {
  for (const DType dtype : dtypes()) {
    const Sample sample =
        reference::random_sample({1, 4, 1, 520, 520, 3, 2}, Mask::window(150), 3, dtype);
    on_every_backend([&](const Backend& on) {
      CHECK(differences(run(on, sample, 1), run(on, sample, 24)) == kNone);
    });
  }
}

TEST_CASE("keys that no query sees are not read") {
  for (const DType dtype : dtypes()) {
    const Sample clean = make_sample(dtype, {1, 2, 1, 5, 301, 4, 4}, Mask::window(50), 4);
    Sample poisoned = clean;
    const std::int64_t unseen_keys = 301 - 5 - 49;
    poisoned.k.fill(0, unseen_keys * 4, kNaN);
    poisoned.v.fill(0, unseen_keys * 4, kNaN);
    on_every_backend(
        [&](const Backend& on) { CHECK(differences(run(on, poisoned), run(on, clean)) == kNone); });
  }
}

TEST_CASE("a query that sees no key gives zeros, whatever the values hold") {
  Sample sample = make_sample(DType::f32, {1, 1, 1, 200, 3, 4, 4}, Mask::causal(), 2);
  sample.v.fill(kNaN);
  const Buffer zeros(DType::f32, 197 * 4, 0);
  on_every_backend([&](const Backend& on) {
    const Sample result = run(on, sample);
    CHECK((result.out.slice(0, zeros.size()) == zeros));
    CHECK((result.d_q.slice(0, zeros.size()) == zeros));
  });
}

TEST_CASE("many threads on many heads of unequal length give the bits of one") {
  const std::vector<std::int64_t> lengths{700, 20, 400, 410, 390, 0, 900};
  for (const Mask& mask : every_mask(150)) {
    Sample sample =
        reference::random_packed_sample({1, 6, 3, 0, 0, 2, 3}, lengths, lengths, mask, 5);
    sample.add_gradients(5);
    const Backend& best = *backends().front();
    const Sample alone = run(best, sample, 1);
    for (const int threads : {2, 3, 16}) {
      CHECK(differences(run(best, sample, threads), alone) == kNone);
    }
  }
}

}  // namespace flopgate::attention::test
