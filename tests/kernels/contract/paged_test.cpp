#include "kernels/contract/checks.hpp"
#include "reference/paged_sample.hpp"

namespace flopgate::attention::test {
namespace {

using reference::PagedSample;

/// Every mask and every size of page, each at least once.
std::vector<PagedSample> paged_samples(const Shape& shape, const std::vector<std::int64_t>& keys) {
  const std::vector<std::int64_t>& sizes = abilities().page_tokens;
  std::vector<PagedSample> samples;
  std::uint32_t seed = 0;
  for (const DType dtype : dtypes()) {
    for (std::size_t i = 0; i < std::max<std::size_t>(sizes.size(), 4); ++i) {
      ++seed;
      samples.push_back(reference::random_paged_sample(fitted(shape), keys,
                                                       sizes[(i + seed / 4) % sizes.size()],
                                                       every_mask(tiles(1.4))[i % 4], seed, dtype));
    }
  }
  return samples;
}

PagedSample run_paged(const Backend& backend, PagedSample sample, int threads = 0) {
  PagedArgs args = sample.args();
  args.threads = abilities().threads ? threads : 0;
  backend.forward_paged(args);
  return sample;
}

/// A batch of that request alone.
PagedSample only(const PagedSample& sample, std::int64_t request) {
  const Sample dense = sample.dense(request);
  PagedSample alone = sample;
  alone.indices = {sample.indices.begin() + sample.indptr[request],
                   sample.indices.begin() + sample.indptr[request + 1]};
  alone.indptr = {0, static_cast<std::int32_t>(alone.indices.size())};
  alone.last_page_len = {sample.last_page_len[request]};
  alone.query_len = dense.shape.query_len;
  alone.query_offsets = {};
  alone.q = dense.q;
  alone.out = dense.out;
  alone.lse = dense.lse;
  alone.modifiers = dense.modifiers;
  return alone;
}

}  // namespace

TEST_CASE("prefill from pages has the bits of the dense kernel") {
  const std::int64_t dim = GENERATE(7, 64);
  const Shape shape{0, 4, 2, dim == 7 ? tiles(1.2) : 5, 0, dim, dim + 2};
  for (const PagedSample& sample :
       paged_samples(shape, {tiles(1.2), 0, tiles(4.3), 16, tiles(2)})) {
    on_every_backend([&](const Backend& on) {
      const PagedSample result = run_paged(on, sample);
      for (std::int64_t request = 0; request < sample.requests(); ++request) {
        const Sample dense = sample.dense(request);
        INFO(dense.describe() << ", pages of " << sample.pool.page_tokens);
        CHECK(differences(result.dense(request), run(on, dense)) == kNone);
      }
    });
  }
}

TEST_CASE("decode from pages is as accurate as the dense kernel must be") {
  const Shape shape = GENERATE(Shape{0, 8, 2, 1, 0, 128, 128}, Shape{0, 3, 3, 1, 0, 10, 21});
  for (const PagedSample& sample : paged_samples(shape, {1, tiles(5.5), 0, 16, 1100})) {
    std::vector<PagedSample> results;
    on_every_backend([&](const Backend& on) { results.push_back(run_paged(on, sample)); });
    for (std::int64_t request = 0; request < sample.requests(); ++request) {
      const reference::Results exact = reference::exact(sample.dense(request));
      const reference::Results unfused = reference::unfused(sample.dense(request));
      for (std::size_t i = 0; i < results.size(); ++i) {
        INFO("on " << backends()[i]->name() << ", pages of " << sample.pool.page_tokens);
        check_accuracy(results[i].dense(request), exact, unfused, 8);
      }
    }
  }
}

TEST_CASE("a paged request has the same bits alone, in a batch and on any threads") {
  const Shape shape{0, 4, 1, GENERATE(1, 9), 0, 16, 16};
  for (const PagedSample& sample : paged_samples(shape, {tiles(2.2), 1500, 30})) {
    const PagedSample alone = only(sample, 1);
    INFO(sample.dense(1).describe() << ", pages of " << sample.pool.page_tokens);
    on_every_backend([&](const Backend& on) {
      CHECK(differences(run_paged(on, alone, 3).dense(0), run_paged(on, sample, 1).dense(1)) ==
            kNone);
    });
  }
}

TEST_CASE("each request of a ragged batch has the bits that it has alone") {
  const std::vector<std::int64_t> keys{600, tiles(2.2), 30, 1, 40, 0},
      queries{1, tiles(1.3), 0, 1, 4, 2};
  for (PagedSample sample : paged_samples({0, 4, 2, 1, 0, 16, 9}, keys)) {
    reference::make_ragged(sample, queries, 1);
    sample.modifiers.add_alibi(sample.heads);
    if (sample.pool.page_tokens == 1) {
      sample.modifiers.bias = Buffer::random(DType::f32, sample.heads * sample.query_len * 600, 9);
    }
    on_every_backend([&](const Backend& on) {
      const PagedSample together = run_paged(on, sample);
      for (std::int64_t request = 0; request < sample.requests(); ++request) {
        const Sample dense = sample.dense(request);
        INFO(dense.describe() << ", pages of " << sample.pool.page_tokens);
        CHECK(differences(run_paged(on, only(sample, request)).dense(0), together.dense(request)) ==
              kNone);
      }
    });
  }
}

}  // namespace flopgate::attention::test
