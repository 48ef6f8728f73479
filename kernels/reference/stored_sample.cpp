#include "reference/stored_sample.hpp"

#include <cstring>
#include <numeric>
#include <utility>

namespace flopgate::attention::reference {
namespace {

/// A pool's keys or values as dense floats, by the format that `PagePool` documents.
Buffer read_pool(const PoolShape& shape, std::int64_t channels, const InputView& rows,
                 const InputView& scales) {
  const std::int64_t count = shape.pages * shape.kv_heads * shape.page_tokens;
  const auto place = [&](const InputView& view, std::int64_t row) {
    const std::int64_t head = row / shape.page_tokens;
    const Strides& by = *view.strides;
    const std::int64_t element = head / shape.kv_heads * by.batch +
                                 head % shape.kv_heads * by.head +
                                 row % shape.page_tokens * by.token;
    return static_cast<const std::int8_t*>(view.data) + element * size_of(view.dtype);
  };
  Buffer all(DType::f32, count * channels);
  std::vector<float> floats(channels);
  for (std::int64_t row = 0; row < count; ++row) {
    const std::int8_t* const bytes = place(rows, row);
    if (rows.dtype == DType::int8) {
      const float scale = *reinterpret_cast<const float*>(place(scales, row));
      for (std::int64_t c = 0; c < channels; ++c) floats[c] = scale * static_cast<float>(bytes[c]);
    } else {
      Buffer one(rows.dtype, channels);
      std::memcpy(one.bytes().data(), bytes, one.bytes().size());
      floats = one.floats();
    }
    all.set(row * channels, floats);
  }
  return all;
}

}  // namespace

StoredSample::StoredSample(PagedSample given, bool quantized, bool latent)
    : sample(std::move(given)),
      store(make_page_store({.shape = sample.pool,
                             .dtype = sample.q.dtype(),
                             .quantized = quantized,
                             .latent = latent})) {
  const PoolShape& shape = sample.pool;
  const std::int64_t rows = shape.kv_heads * shape.page_tokens;
  std::vector<std::int64_t> slots(shape.page_tokens);
  for (std::int64_t page = 0; page < shape.pages; ++page) {
    std::iota(slots.begin(), slots.end(), page * shape.page_tokens);
    const Buffer k = sample.k.slice(page * rows * shape.head_dim, rows * shape.head_dim);
    const Buffer v = sample.v.slice(page * rows * shape.value_dim, rows * shape.value_dim);
    store->write(0, slots, k.input(), latent ? InputView{} : v.input());
  }
  if (!quantized && !latent) return;
  const PagePool pool = store->pool(0);
  sample.k = read_pool(shape, shape.head_dim, pool.k, pool.k_scales);
  sample.v = read_pool(shape, shape.value_dim, pool.v, pool.v_scales);
}

PagedArgs StoredSample::args() {
  PagedArgs made = sample.args();
  made.pool = store->pool(0);
  return made;
}

}  // namespace flopgate::attention::reference
