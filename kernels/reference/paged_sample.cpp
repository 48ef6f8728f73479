#include "reference/paged_sample.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace flopgate::attention::reference {
namespace {

constexpr std::int64_t kUnusedPages = 2;

// std::shuffle differs between standard libraries.
std::vector<std::int32_t> shuffled(std::int64_t count, std::uint32_t seed) {
  std::vector<std::int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::mt19937 random(seed);
  for (std::int64_t i = count - 1; i > 0; --i) std::swap(numbers[i], numbers[random() % (i + 1)]);
  return numbers;
}

/// Sets the slots of `page` from `first_slot` on to NaN.
void poison(PagedSample& sample, std::int64_t page, std::int64_t first_slot) {
  const PoolShape& pool = sample.pool;
  const std::int64_t slots = pool.page_tokens - first_slot;
  for (std::int64_t head = 0; head < pool.kv_heads; ++head) {
    const std::int64_t row = (page * pool.kv_heads + head) * pool.page_tokens + first_slot;
    sample.k.fill(row * pool.head_dim, slots * pool.head_dim, kNaN);
    sample.v.fill(row * pool.value_dim, slots * pool.value_dim, kNaN);
  }
}

}  // namespace

PagedArgs PagedSample::args() {
  return {.pool = {pool, k.input(), v.input()},
          .table = {indptr, indices, last_page_len},
          .heads = heads,
          .query_len = query_len,
          .q = q.input(),
          .out = out.output(),
          .mask = mask,
          .scale = scale,
          .lse = lse,
          .modifiers = modifiers.views(),
          .query_offsets = query_offsets};
}

std::int64_t PagedSample::key_len(std::int64_t request) const {
  const std::int64_t pages = indptr[request + 1] - indptr[request];
  return pages == 0 ? 0 : (pages - 1) * pool.page_tokens + last_page_len[request];
}

Shape PagedSample::shape() const {
  Shape whole{query_offsets.empty() ? requests() : 1,
              heads,
              pool.kv_heads,
              query_len,
              0,
              pool.head_dim,
              pool.value_dim};
  for (std::int64_t request = 0; request < requests(); ++request) {
    whole.key_len = std::max(whole.key_len, key_len(request));
  }
  return whole;
}

Sample PagedSample::dense(std::int64_t request) const {
  const std::int64_t keys = key_len(request);
  const auto gather = [&](const Buffer& paged, std::int64_t channels) {
    Buffer whole(paged.dtype(), pool.kv_heads * keys * channels);
    for (std::int64_t head = 0; head < pool.kv_heads; ++head) {
      for (std::int64_t key = 0; key < keys; key += pool.page_tokens) {
        const std::int64_t page = indices[indptr[request] + key / pool.page_tokens];
        whole.copy((head * keys + key) * channels, paged,
                   (page * pool.kv_heads + head) * pool.page_tokens * channels,
                   std::min(pool.page_tokens, keys - key) * channels);
      }
    }
    return whole;
  };
  Sequence sequence{
      .batch = request,
      .shape = {1, heads, pool.kv_heads, query_len, keys, pool.head_dim, pool.value_dim}};
  if (!query_offsets.empty()) {
    sequence.batch = 0;
    sequence.first_query = query_offsets[request];
    sequence.shape.query_len = query_offsets[request + 1] - query_offsets[request];
  }
  const auto cut = [&](const Buffer& whole, std::int64_t channels) {
    const std::int64_t run = sequence.shape.query_len * channels;
    Buffer part(whole.dtype(), heads * run);
    for (std::int64_t head = 0; head < heads; ++head) {
      const std::int64_t row = (sequence.batch * heads + head) * query_len + sequence.first_query;
      part.copy(head * run, whole, row * channels, run);
    }
    return part;
  };
  return {.shape = sequence.shape,
          .mask = mask,
          .scale = scale,
          .q = cut(q, pool.head_dim),
          .k = gather(k, pool.head_dim),
          .v = gather(v, pool.value_dim),
          .out = cut(out, pool.value_dim),
          .lse = cut(Buffer(DType::f32, lse), 1).floats(),
          .modifiers = modifiers.alone(shape(), sequence)};
}

PagedSample random_paged_sample(const Shape& shape, std::span<const std::int64_t> key_lens,
                                std::int64_t page_tokens, const Mask& mask, std::uint32_t seed,
                                DType dtype) {
  PagedSample sample{.heads = shape.heads, .query_len = shape.query_len, .mask = mask};
  sample.indptr = {0};
  for (const std::int64_t keys : key_lens) {
    const auto pages = static_cast<std::int32_t>((keys + page_tokens - 1) / page_tokens);
    sample.indptr.push_back(sample.indptr.back() + pages);
    const std::int64_t last = keys == 0 ? 0 : keys - (pages - 1) * page_tokens;
    sample.last_page_len.push_back(static_cast<std::int32_t>(last));
  }
  const std::int64_t pages = sample.indptr.back() + kUnusedPages;
  sample.pool = {pages, page_tokens, shape.kv_heads, shape.head_dim, shape.value_dim};

  Shape queries = shape;
  queries.batch = std::ssize(key_lens);
  queries.key_len = 0;
  Sample asking = random_sample(queries, mask, seed, dtype);
  sample.q = std::move(asking.q);
  sample.out = std::move(asking.out);
  sample.lse = std::move(asking.lse);
  Sample stored = random_sample(
      {pages, shape.heads, shape.kv_heads, 0, page_tokens, shape.head_dim, shape.value_dim}, mask,
      seed, dtype);
  sample.k = std::move(stored.k);
  sample.v = std::move(stored.v);

  sample.indices = shuffled(pages, seed);
  for (std::int64_t unused = 0; unused < kUnusedPages; ++unused) {
    poison(sample, sample.indices.back(), 0);
    sample.indices.pop_back();
  }
  for (std::int64_t request = 0; request < sample.requests(); ++request) {
    if (key_lens[request] == 0) continue;
    poison(sample, sample.indices[sample.indptr[request + 1] - 1], sample.last_page_len[request]);
  }
  return sample;
}

void make_ragged(PagedSample& sample, std::span<const std::int64_t> query_lens,
                 std::uint32_t seed) {
  const std::vector<std::int64_t> no_keys(query_lens.size());
  Sample asking = random_packed_sample(sample.shape(), query_lens, no_keys, sample.mask, seed,
                                       sample.q.dtype());
  sample.query_len = asking.shape.query_len;
  sample.query_offsets = std::move(asking.query_offsets);
  sample.q = std::move(asking.q);
  sample.out = std::move(asking.out);
  sample.lse = std::move(asking.lse);
}

}  // namespace flopgate::attention::reference
