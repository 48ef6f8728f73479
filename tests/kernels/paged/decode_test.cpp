#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <random>

#include "kernels/only_target.hpp"
#include "reference/paged_sample.hpp"
#include "reference/reference.hpp"
#include "src/dispatch.hpp"
#include "support/catch.hpp"

namespace flopgate::attention::test {
namespace {

using reference::Buffer;
using reference::PagedSample;
using reference::random_paged_sample;
using Lengths = std::vector<std::int64_t>;

constexpr DType kDTypes[] = {DType::f32, DType::bf16, DType::fp16};

PagedSample decoded(PagedSample sample, int threads = 0) {
  PagedArgs args = sample.args();
  args.threads = threads;
  forward_paged(args);
  return sample;
}

/// Holds every request against double precision, on every instruction set.
void check_decode(const PagedSample& sample, double f32_tolerance = 5e-6) {
  // Half a unit in the last place of an output below 2.
  const DType dtype = sample.q.dtype();
  const double rounding = dtype == DType::bf16 ? 0x1p-8 : dtype == DType::fp16 ? 0x1p-11 : 0;
  std::vector<reference::Results> exact(sample.requests());
  for (std::size_t i = 0; i < exact.size(); ++i) exact[i] = reference::exact(sample.dense(i));
  for (const std::int64_t target : detail::usable_targets()) {
    const OnlyTarget only(target);
    const PagedSample result = decoded(sample);
    for (std::size_t i = 0; i < exact.size(); ++i) {
      const reference::Sample dense = result.dense(i);
      INFO(dense.describe() << ", pages of " << sample.pool.page_tokens << ", "
                            << hwy::TargetName(target));
      const reference::Results got = reference::stored(dense);
      CHECK(reference::max_error(got.out, exact[i].out) < rounding + f32_tolerance);
      CHECK(reference::max_error(got.lse, exact[i].lse) < 2 * f32_tolerance);
    }
  }
}

TEST_CASE("decode is right for random groups, head sizes, masks, pages and lengths") {
  std::mt19937 random(3);
  const auto one_of = [&](const Lengths& choices) { return choices[random() % choices.size()]; };
  for (std::uint32_t seed = 0; seed < 72; ++seed) {
    const std::int64_t kv_heads = one_of({1, 1, 2, 3, 9}), group = 1 + seed / 3 % 8;
    const Lengths dims{1, 7, 16, 48, 64, 80, 128, 128, 160};
    const std::int64_t size = one_of({1, 16, 37, 600});
    const Mask masks[] = {Mask::none(), Mask::causal(), Mask::window(size), Mask::chunked(size)};
    check_decode(random_paged_sample(
        {0, kv_heads * group, kv_heads, 1, 0, one_of(dims), one_of(dims)},
        Lengths{one_of({0, 1, 15}), one_of({16, 33, 100}), kv_heads < 3 ? one_of({512, 1041}) : 17},
        one_of({1, 5, 16, 16, 24, 64}), masks[random() % 4], seed, kDTypes[seed % 3]));
  }
}

TEST_CASE("decode is right when scores are large and splits differ in their largest") {
  for (const float scale : {6.0F, -6.0F, 0.0F}) {
    PagedSample sample =
        random_paged_sample({0, 4, 1, 1, 0, 64, 64}, Lengths{1700}, 16, Mask::causal(), 1);
    sample.scale = scale;
    check_decode(sample, 1e-4);
  }
}

TEST_CASE("no bit of decode depends on the threads or on how many heads go together") {
  for (const DType dtype : kDTypes) {
    const PagedSample sample = random_paged_sample({0, 40, 10, 1, 0, 32, 32}, Lengths{700, 0, 40},
                                                   16, Mask::window(650), 2, dtype);
    const PagedSample alone = decoded(sample, 1);
    for (const int threads : {2, 3, 8}) {
      const PagedSample result = decoded(sample, threads);
      CHECK((result.out == alone.out));
      CHECK(result.lse == alone.lse);
    }
  }
}

TEST_CASE("decode reads no page that the mask hides, and no hidden slot of the others") {
  constexpr std::int64_t kBytes = 64 << 10, kTokens = 16, kDim = kBytes / kTokens / sizeof(float);
  for (const Mask mask : {Mask::window(20), Mask::chunked(50)}) {
    PagedSample sample =
        random_paged_sample({0, 2, 1, 1, 0, kDim, kDim}, Lengths{70}, kTokens, mask, 4);
    const Buffer expected = decoded(sample).out;
    // Both masks show keys 50 to 69, which start at the third slot of the fourth page.
    sample.k.fill(sample.indices[3] * kTokens * kDim, 2 * kDim, reference::kNaN);
    sample.v.fill(sample.indices[3] * kTokens * kDim, 2 * kDim, reference::kNaN);

    PagedArgs args = sample.args();
    const std::size_t bytes = sample.k.bytes().size();
    void* const memory =
        mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    auto* copy = static_cast<std::byte*>(memory);
    for (InputView* view : {&args.pool.k, &args.pool.v}) {
      view->data = std::memcpy(copy, view->data, bytes);
      for (int page = 0; page < 3; ++page) {
        REQUIRE(mprotect(copy + sample.indices[page] * kBytes, kBytes, PROT_NONE) == 0);
      }
      copy += bytes;
    }
    forward_paged(args);
    munmap(memory, 2 * bytes);
    CHECK((sample.out == expected));
  }
}

TEST_CASE("decode gives the same bits from pages that are laid out token by token") {
  constexpr std::int64_t kHeads = 3, kTokens = 16, kDim = 32;
  PagedSample sample =
      random_paged_sample({0, 2 * kHeads, kHeads, 1, 0, kDim, kDim}, Lengths{90, 16}, kTokens,
                          Mask::causal(), 5, DType::bf16);
  const Buffer expected = decoded(sample).out;
  const Strides strides{kHeads * kTokens * kDim, kDim, kHeads * kDim};
  for (Buffer* pool : {&sample.k, &sample.v}) {
    const Buffer by_head = *pool;
    for (std::int64_t row = 0; row < by_head.size() / kDim; ++row) {
      pool->copy(row / (kHeads * kTokens) * strides.batch + row / kTokens % kHeads * strides.head +
                     row % kTokens * strides.token,
                 by_head, row * kDim, kDim);
    }
  }
  PagedArgs args = sample.args();
  args.pool.k.strides = args.pool.v.strides = strides;
  args.lse = {};
  forward_paged(args);
  CHECK((sample.out == expected));
}

TEST_CASE("a NaN in a visible key shows in its own head alone") {
  for (const DType dtype : kDTypes) {
    PagedSample sample =
        random_paged_sample({0, 2, 2, 1, 0, 32, 1}, Lengths{600}, 16, Mask::causal(), 6, dtype);
    sample.k.set(sample.indices[1] * 2 * 16 * 32, reference::kNaN);
    for (const std::int64_t target : detail::usable_targets()) {
      const OnlyTarget only(target);
      const Buffer out = decoded(sample).out;
      CHECK(std::isnan(out.get(0)));
      CHECK(std::isfinite(out.get(1)));
    }
  }
}

}  // namespace
}  // namespace flopgate::attention::test
