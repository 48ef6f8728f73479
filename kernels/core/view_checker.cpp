#include "core/view_checker.hpp"

#include <algorithm>
#include <utility>

#include "core/refusal.hpp"

namespace flopgate::attention::detail {
namespace {

/// a * b + c, none of them negative, as a count of elements of `tensor`.
std::int64_t checked_count(const Extents& tensor, std::int64_t a, std::int64_t b, std::int64_t c) {
  constexpr std::int64_t kMaxElements = kMaxInt64 / size_of(DType::f32);
  if (b != 0 && a > (kMaxElements - c) / b) refuse(tensor.describe() + " is too large to address");
  return a * b + c;
}

void check_known(DType dtype, std::string_view name) {
  if (name_of(dtype).empty()) refuse(std::string(name) + " has an unknown dtype");
}

void check_is(DType dtype, DType wanted, std::string_view name) {
  check_known(dtype, name);
  if (dtype == wanted) return;
  refuse(std::string(name) + " is " + std::string(name_of(dtype)) + ", but must be " +
         std::string(name_of(wanted)));
}

}  // namespace

std::string_view name_of(DType dtype) {
  switch (dtype) {
    case DType::f32:
      return "f32";
    case DType::bf16:
      return "bf16";
    case DType::fp16:
      return "fp16";
    case DType::int8:
      return "int8";
  }
  return {};
}

std::string Extents::describe() const {
  std::string text = std::string(name) + " ";
  for (const auto extent : {batch, heads, tokens, channels}) {
    text += "[" + std::to_string(extent) + "]";
  }
  return text;
}

Strides dense_strides(const Extents& tensor) {
  const std::int64_t head = checked_count(tensor, tensor.tokens, tensor.channels, 0);
  return {checked_count(tensor, tensor.heads, head, 0), head, tensor.channels};
}

std::int64_t ViewChecker::Footprint::reach(std::int64_t period) const {
  std::int64_t bytes = row_bytes;
  for (const auto& [stride, extent] : axes) {
    if (period == 0 || stride % period != 0) bytes += (extent - 1) * stride;
  }
  return bytes;
}

bool ViewChecker::Footprint::may_meet(const Footprint& other) const {
  const Footprint& low = begin <= other.begin ? *this : other;
  const Footprint& high = begin <= other.begin ? other : *this;
  const std::uintptr_t distance = high.begin - low.begin;
  if (std::cmp_greater_equal(distance, low.reach(0))) return false;
  // Slices of one buffer, such as packed Q, K and V, keep to their own part of some stride.
  return std::ranges::none_of(axes, [&](const Axis& axis) {
    if (axis.stride == 0) return false;
    const std::int64_t offset = static_cast<std::int64_t>(distance) % axis.stride;
    return low.reach(axis.stride) <= offset && high.reach(axis.stride) <= axis.stride - offset;
  });
}

bool ViewChecker::Footprint::rows_overlap() const {
  auto sorted = axes;
  std::ranges::sort(sorted, {}, &Axis::stride);
  std::int64_t bytes = row_bytes;
  for (const auto& [stride, extent] : sorted) {
    if (extent > 1 && stride < bytes) return true;
    bytes += (extent - 1) * stride;
  }
  return false;
}

ViewChecker::ViewChecker(DType dtype, std::string_view owner) : dtype_(dtype), owner_(owner) {
  check_known(dtype, owner);
  if (dtype == DType::int8) refuse(std::string(owner) + " is int8, but must be f32, bf16 or fp16");
}

Placed<const void> ViewChecker::input(const InputView& view, const Extents& tensor) {
  check_dtype(view.dtype, tensor.name);
  return input(view, tensor, dtype_);
}

Placed<void> ViewChecker::output(const OutputView& view, const Extents& tensor) {
  check_dtype(view.dtype, tensor.name);
  return output(view, tensor, dtype_);
}

Placed<const void> ViewChecker::input(const InputView& view, const Extents& tensor, DType dtype) {
  check_is(view.dtype, dtype, tensor.name);
  return {view.data, place(view, tensor, false), dtype};
}

Placed<void> ViewChecker::output(const OutputView& view, const Extents& tensor, DType dtype) {
  check_is(view.dtype, dtype, tensor.name);
  return {view.data, place({view.data, view.size, dtype, view.strides}, tensor, true), dtype};
}

const float* ViewChecker::input(std::span<const float> floats, const Extents& tensor) {
  place(attention::input(floats), tensor, false);
  return floats.data();
}

float* ViewChecker::output(std::span<float> floats, const Extents& tensor) {
  place(attention::input(floats), tensor, true);
  return floats.data();
}

void ViewChecker::list(std::span<const std::int32_t> numbers, std::string_view name) {
  if (numbers.empty()) return;
  const auto address = reinterpret_cast<std::uintptr_t>(numbers.data());
  add({name, false, address, static_cast<std::int64_t>(numbers.size_bytes()), {}});
}

void ViewChecker::check_dtype(DType dtype, std::string_view name) const {
  check_known(dtype, name);
  if (dtype == dtype_) return;
  refuse(std::string(name) + " is " + std::string(name_of(dtype)) + ", but " + std::string(owner_) +
         " is " + std::string(name_of(dtype_)));
}

Strides ViewChecker::place(const InputView& view, const Extents& tensor, bool written) {
  const std::string name(tensor.name);
  const Strides strides = view.strides ? *view.strides : dense_strides(tensor);
  std::array<Axis, 3> axes{{{strides.token, tensor.tokens},
                            {strides.head, tensor.heads},
                            {strides.batch, tensor.batch}}};

  std::int64_t reach = tensor.empty() ? 0 : tensor.channels;
  for (const auto& [stride, extent] : axes) {
    if (stride < 0) check_range("a stride of " + name, stride, 0, kMaxInt64);
    if (!tensor.empty()) reach = checked_count(tensor, extent - 1, stride, reach);
  }
  if (view.strides ? std::cmp_less(view.size, reach) : std::cmp_not_equal(view.size, reach)) {
    refuse(tensor.describe() + " needs " + std::to_string(reach) + " elements, but its view has " +
           std::to_string(view.size));
  }
  if (tensor.empty()) return {};

  const std::int64_t element = size_of(view.dtype);
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  if (address == 0) refuse(name + " is null");
  if (address % element != 0) refuse(name + " is not aligned for its dtype");
  for (Axis& axis : axes) axis.stride = axis.extent > 1 ? axis.stride * element : 0;
  add({tensor.name, written, address, tensor.channels * element, axes});
  return strides;
}

void ViewChecker::add(const Footprint& footprint) {
  // Two threads would race on an element that belongs to two rows.
  if (footprint.written && footprint.rows_overlap()) {
    refuse("the strides of " + std::string(footprint.name) + " overlap its rows");
  }
  for (const Footprint& earlier : footprints_) {
    if ((footprint.written || earlier.written) && footprint.may_meet(earlier)) {
      refuse(std::string(footprint.name) + " overlaps " + std::string(earlier.name));
    }
  }
  footprints_.push_back(footprint);
}

}  // namespace flopgate::attention::detail
