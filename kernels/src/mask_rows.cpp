#include "mask_rows.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace flopgate::attention::detail {
namespace {

void fold_entries(const std::uint8_t* __restrict entries, std::int64_t count,
                  std::uint8_t* __restrict most, std::uint8_t* __restrict least) {
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint8_t entry = entries[i];
    most[i] |= entry;
    least[i] = entry < least[i] ? entry : least[i];
  }
}

}  // namespace

const std::uint8_t* mask_entries(const Head& head, std::int64_t row) {
  const CheckedModifiers& modifiers = head.operation->modifiers;
  const Strides& by = modifiers.visible.strides;
  const std::int64_t query = head.first_query + row / head.group();
  return static_cast<const std::uint8_t*>(modifiers.visible.data) + head.batch * by.batch +
         head.head_of(row) * by.head + query / modifiers.block_queries * by.token;
}

std::int64_t list_mask_rows(const Block& rows, const std::uint8_t** list) {
  const std::uint8_t** end = list;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const std::uint8_t* const entries = mask_entries(*rows.head, row);
    if (std::find(list, end, entries) == end) *end++ = entries;
  }
  return end - list;
}

Sight sight_of(const Head& head, std::span<const std::uint8_t* const> mask_rows, KeyRange keys,
               std::int64_t multiple) {
  if (keys.size() == 0) return {};
  const std::int64_t block = head.operation->modifiers.block_keys;
  const std::int64_t first = (head.first_key + keys.begin) / block;
  const auto entry_of = [&](std::int64_t key) { return (head.first_key + key) / block - first; };
  const std::int64_t count = entry_of(keys.end - 1) + 1;

  std::array<std::uint8_t, kTileKeys> most{};
  std::array<std::uint8_t, kTileKeys> least;
  least.fill(1);
  for (const std::uint8_t* const row : mask_rows) {
    // The processor cannot follow so many rows at once, so ask for the next tile's entries.
    for (std::int64_t ahead = 2; ahead <= 4; ++ahead)
      __builtin_prefetch(row + first + ahead * count / 2, 0, 2);
    fold_entries(row + first, count, most.data(), least.data());
  }
  std::int64_t begin = 0;
  std::int64_t end = count;
  while (begin < end && most[begin] == 0) ++begin;
  while (begin < end && most[end - 1] == 0) --end;
  if (begin == end) return {};

  const KeyRange seen = intersect(
      keys, {(first + begin) * block - head.first_key, (first + end) * block - head.first_key});
  const KeyRange near = intersect(keys, round_out(seen, multiple));
  const std::uint8_t* const near_end = least.data() + entry_of(near.end - 1) + 1;
  const std::uint8_t* const near_begin = least.data() + entry_of(near.begin);
  return {seen, std::find(near_begin, near_end, 0) != near_end};
}

KeyRange keys_shown(std::span<const Head> heads, KeyRange keys) {
  KeyRange shown;
  const std::uint8_t* previous = nullptr;
  for (const Head& head : heads) {
    for (std::int64_t row = 0; row < head.rows(); ++row) {
      const std::uint8_t* const entries = mask_entries(head, row);
      if (std::exchange(previous, entries) == entries) continue;
      for (std::int64_t key = keys.begin; key < keys.end; key += kTileKeys) {
        const KeyRange part = intersect(keys, {key, key + kTileKeys});
        shown = hull(shown, sight_of(head, {&entries, 1}, part, 1).keys);
      }
    }
  }
  return shown;
}

}  // namespace flopgate::attention::detail
