// Holds the views of one call against their extents and against each other.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/checked.hpp"

namespace flopgate::attention::detail {

/// Such as "bf16"; empty for a value that is no dtype.
std::string_view name_of(DType dtype);

template <typename Void>
bool is_given(const View<Void>& view) {
  return view.data != nullptr || view.size != 0;
}

/// A tensor as the shape says it is. No extent is negative or above kMaxExtent.
struct Extents {
  std::string_view name;
  std::int64_t batch, heads, tokens, channels;

  bool empty() const { return batch == 0 || heads == 0 || tokens == 0 || channels == 0; }
  std::string describe() const;
};

/// The strides of a tensor without gaps; refuses one that is too large to address.
Strides dense_strides(const Extents& tensor);

/// Each method refuses a view that is not of the call's dtype or does not hold its extents, and
/// any overlap of something written with something else that was given before.
class ViewChecker {
 public:
  /// `owner` names what sets the call's dtype.
  ViewChecker(DType dtype, std::string_view owner);

  Placed<const void> input(const InputView& view, const Extents& tensor);
  Placed<void> output(const OutputView& view, const Extents& tensor);

  /// Views of another dtype than the call's.
  Placed<const void> input(const InputView& view, const Extents& tensor, DType dtype);
  Placed<void> output(const OutputView& view, const Extents& tensor, DType dtype);

  /// Dense floats, whatever the call's dtype.
  const float* input(std::span<const float> floats, const Extents& tensor);
  float* output(std::span<float> floats, const Extents& tensor);

  /// Offsets or page numbers, which no output may overwrite.
  void list(std::span<const std::int32_t> numbers, std::string_view name);

 private:
  struct Axis {
    std::int64_t stride, extent;
  };

  /// The bytes of a tensor that is not empty; strides are in bytes.
  struct Footprint {
    std::string_view name;
    bool written;
    std::uintptr_t begin;
    std::int64_t row_bytes;
    std::array<Axis, 3> axes;

    /// The bytes from `begin` on that it spans, counting addresses modulo `period` unless that is
    /// 0.
    std::int64_t reach(std::int64_t period) const;
    bool may_meet(const Footprint& other) const;
    bool rows_overlap() const;
  };

  void check_dtype(DType dtype, std::string_view name) const;
  Strides place(const InputView& view, const Extents& tensor, bool written);
  void add(const Footprint& footprint);

  DType dtype_;
  std::string_view owner_;
  std::vector<Footprint> footprints_;
};

}  // namespace flopgate::attention::detail
