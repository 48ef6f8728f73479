// Keys and values that tell where they came from: all bits of a token follow from its mark.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <vector>

#include "flopgate/kv_cache.hpp"
#include "store_under_test.hpp"

namespace flopgate::attention::test {

using Mark = std::uint32_t;
using Marks = std::vector<Mark>;

/// What is read from a slot that holds no token's bits.
inline constexpr Mark kGarbled = ~Mark{0};

/// What stands for a token of a dropped page.
inline constexpr Mark kDropped = kGarbled - 1;

template <typename Number = Mark>
std::vector<Number> counting(std::int64_t first, std::int64_t count) {
  std::vector<Number> numbers(count);
  std::iota(numbers.begin(), numbers.end(), static_cast<Number>(first));
  return numbers;
}

inline StoreLayout small_layout(std::int64_t pages, std::int64_t layers = 1,
                                DType dtype = store_dtypes().front()) {
  return {{.pages = pages, .page_tokens = 4, .kv_heads = 2, .head_dim = 16, .value_dim = 8},
          dtype,
          layers};
}

inline Mark marked_word(Mark mark, std::int64_t row, std::int64_t at) {
  return mark ^ static_cast<Mark>((row * 1000 + at) * 0x9E3779B1);
}

/// One head of a marked token. The first row of keys starts with the mark itself.
inline std::vector<std::byte> marked_row(Mark mark, std::int64_t row, std::int64_t bytes) {
  std::vector<std::byte> bits(bytes);
  for (std::int64_t at = 0; at < bytes; at += sizeof(Mark)) {
    const Mark word = marked_word(mark, row, at);
    std::memcpy(&bits[at], &word, sizeof word);
  }
  return bits;
}

enum class Order { head_major, token_major };

/// `k` and `v` as [batch][kv_heads][tokens][channels], in the store's kind of memory.
class MarkedTokens {
 public:
  MarkedTokens(const StoreLayout& layout, const Marks& marks, std::int64_t batch = 1,
               Order order = Order::head_major) {
    k = upload(layout, marks, batch, order, layout.shape.head_dim, 0);
    v = upload(layout, marks, batch, order, layout.shape.value_dim, layout.shape.kv_heads);
  }

  InputView k, v;

 private:
  InputView upload(const StoreLayout& layout, const Marks& marks, std::int64_t batch, Order order,
                   std::int64_t channels, std::int64_t first_row) {
    const std::int64_t heads = layout.shape.kv_heads, tokens = std::ssize(marks) / batch;
    const std::int64_t element = size_of(layout.dtype), entry = heads * tokens * channels;
    const Strides strides = order == Order::head_major ? Strides{entry, tokens * channels, channels}
                                                       : Strides{entry, channels, heads * channels};
    std::vector<std::byte> bytes(batch * entry * element);
    for (std::int64_t i = 0; i < std::ssize(marks); ++i) {
      for (std::int64_t head = 0; head < heads; ++head) {
        const std::int64_t at =
            i / tokens * entry + head * strides.head + i % tokens * strides.token;
        std::ranges::copy(marked_row(marks[i], first_row + head, channels * element),
                          bytes.begin() + at * element);
      }
    }
    memory_.push_back(to_store_memory(bytes));
    return {memory_.back().get(), bytes.size() / element, layout.dtype,
            order == Order::head_major ? std::nullopt : std::optional(strides)};
  }

  std::vector<std::shared_ptr<const void>> memory_;
};

/// The mark in each slot of the pool, read through the pool's own views.
inline Marks marks_in(const PagePool& pool) {
  const PoolShape& shape = pool.shape;
  const std::int64_t element = size_of(pool.k.dtype);
  Marks marks(shape.pages * shape.page_tokens);
  const auto read = [&](const InputView& view, std::int64_t channels, std::int64_t first_row) {
    std::vector<std::byte> bytes(view.size * element);
    from_store_memory(view.data, bytes);
    const Strides strides = *view.strides;
    for (std::int64_t slot = 0; slot < std::ssize(marks); ++slot) {
      Mark& mark = marks[slot];
      for (std::int64_t head = 0; head < shape.kv_heads; ++head) {
        const std::int64_t first = slot / shape.page_tokens * strides.batch +
                                   slot % shape.page_tokens * strides.token + head * strides.head;
        const std::byte* const row = &bytes[first * element];
        if (first_row + head == 0) std::memcpy(&mark, row, sizeof mark);
        for (std::int64_t at = 0; at < channels * element; at += sizeof(Mark)) {
          const Mark word = marked_word(mark, first_row + head, at);
          if (std::memcmp(row + at, &word, sizeof word) != 0) mark = kGarbled;
        }
      }
    }
  };
  read(pool.k, shape.head_dim, 0);
  read(pool.v, shape.value_dim, shape.kv_heads);
  return marks;
}

/// The marks of each request's tokens, read as attention would read them.
inline std::vector<Marks> marks_of(const KvCache& cache, std::int64_t layer,
                                   std::span<const RequestId> requests) {
  const PagePool pool = cache.pool(layer);
  const Marks slots = marks_in(pool);
  const PageLists lists = cache.pages(layer, requests);
  std::vector<Marks> marks(requests.size());
  for (std::size_t r = 0; r < requests.size(); ++r) {
    for (std::int32_t i = lists.indptr[r]; i < lists.indptr[r + 1]; ++i) {
      if (lists.indices[i] == kDroppedPage) {
        marks[r].insert(marks[r].end(), pool.shape.page_tokens, kDropped);
        continue;
      }
      const auto page = slots.begin() + lists.indices[i] * pool.shape.page_tokens;
      const bool last = i + 1 == lists.indptr[r + 1];
      marks[r].insert(marks[r].end(), page,
                      page + (last ? lists.last_page_len[r] : pool.shape.page_tokens));
    }
  }
  return marks;
}

}  // namespace flopgate::attention::test
