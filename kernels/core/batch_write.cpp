#include "core/batch_write.hpp"

#include <cstddef>

#include "core/store_geometry.hpp"

namespace flopgate::attention::detail {
namespace {

/// The view from batch entry `first` on, as a batch of one.
InputView from_entry(const InputView& view, Strides strides, std::int64_t tokens,
                     std::int64_t first) {
  const std::int64_t skipped = first * strides.batch;
  return {static_cast<const std::byte*>(view.data) + skipped * size_of(view.dtype),
          view.size - skipped, view.dtype,
          Strides{.head = strides.head, .token = tokens == 1 ? strides.batch : strides.token}};
}

/// Whether each entry's tokens continue those of the one before.
bool runs_on(Strides strides, std::int64_t tokens) {
  return tokens == 1 || (strides.batch % tokens == 0 && strides.batch / tokens == strides.token);
}

}  // namespace

void write_batch(PageStore& store, std::int64_t layer, std::int64_t batch, std::int64_t tokens,
                 std::span<const std::int64_t> slots, const InputView& k, const InputView& v) {
  const CheckedWrite placed = StoreGeometry(store.layout()).check_tokens(batch, tokens, k, v);
  if (slots.empty()) return;
  const bool at_once = runs_on(placed.k.strides, tokens) && runs_on(placed.v.strides, tokens);
  const std::int64_t step = at_once ? batch : 1;
  for (std::int64_t first = 0; first < batch; first += step) {
    store.write(layer, slots.subspan(first * tokens, step * tokens),
                from_entry(k, placed.k.strides, tokens, first),
                from_entry(v, placed.v.strides, tokens, first));
  }
}

}  // namespace flopgate::attention::detail
