#include "validate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

namespace flopgate::attention::detail {
namespace {

// Keeps the product of any two extents within 64 bits.
constexpr std::int64_t kMaxExtent = std::numeric_limits<std::int32_t>::max();
// OpenMP ends the process when it cannot start a thread, so absurd counts are refused.
constexpr std::int64_t kMaxThreads = 4096;
constexpr std::int64_t kMaxInt64 = std::numeric_limits<std::int64_t>::max();

[[noreturn]] void refuse(const std::string& reason) {
  throw std::invalid_argument("attention: " + reason);
}

void check_range(const std::string& name, std::int64_t value, std::int64_t min, std::int64_t max) {
  if (value >= min && value <= max) return;
  refuse(name + " is " + std::to_string(value) + ", but must be " +
         (value < min ? "at least " + std::to_string(min) : "at most " + std::to_string(max)));
}

void check_shape(const Shape& shape) {
  check_range("batch", shape.batch, 0, kMaxExtent);
  check_range("heads", shape.heads, 1, kMaxExtent);
  check_range("kv_heads", shape.kv_heads, 1, kMaxExtent);
  check_range("query_len", shape.query_len, 0, kMaxExtent);
  check_range("key_len", shape.key_len, 0, kMaxExtent);
  check_range("head_dim", shape.head_dim, 1, kMaxExtent);
  check_range("value_dim", shape.value_dim, 1, kMaxExtent);
  if (shape.heads % shape.kv_heads != 0) {
    refuse("heads (" + std::to_string(shape.heads) + ") must be a multiple of kv_heads (" +
           std::to_string(shape.kv_heads) + ")");
  }
}

void check_mask(const Mask& mask) {
  switch (mask.kind) {
    case MaskKind::none:
    case MaskKind::causal:
      if (mask.size != 0) refuse("only window and chunked masks have a size");
      return;
    case MaskKind::window:
    case MaskKind::chunked:
      check_range("the mask's size", mask.size, 1, kMaxInt64);
      return;
  }
  refuse("the mask's kind is unknown");
}

/// A tensor as the shape says it is.
struct Extents {
  std::string name;
  std::int64_t batch, heads, tokens, channels;

  bool empty() const { return batch == 0 || tokens == 0; }

  std::string describe() const {
    std::string text = name + " ";
    for (const auto extent : {batch, heads, tokens, channels}) {
      text += "[" + std::to_string(extent) + "]";
    }
    return text;
  }

  /// The stride and extent of each outer axis.
  std::array<std::pair<std::int64_t, std::int64_t>, 3> axes(const Strides& strides) const {
    return {{{strides.token, tokens}, {strides.head, heads}, {strides.batch, batch}}};
  }
};

/// a * b + c, none of them negative, as a count of elements of `tensor`.
std::int64_t checked_count(const Extents& tensor, std::int64_t a, std::int64_t b, std::int64_t c) {
  constexpr std::int64_t kMaxElements = kMaxInt64 / static_cast<std::int64_t>(sizeof(float));
  if (b != 0 && a > (kMaxElements - c) / b) refuse(tensor.describe() + " is too large to address");
  return a * b + c;
}

Strides dense_strides(const Extents& tensor) {
  const std::int64_t head = checked_count(tensor, tensor.tokens, tensor.channels, 0);
  return {checked_count(tensor, tensor.heads, head, 0), head, tensor.channels};
}

/// Where a tensor lies, once it is known to fit its view.
struct Placement {
  Strides strides;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

template <typename Void>
Placement place(const View<Void>& view, const Extents& tensor) {
  if (view.dtype != DType::f32) refuse(tensor.name + " has an unknown dtype");
  const Strides strides = view.strides ? *view.strides : dense_strides(tensor);

  std::int64_t reach = tensor.empty() ? 0 : tensor.channels;
  for (const auto& [stride, extent] : tensor.axes(strides)) {
    check_range("a stride of " + tensor.name, stride, 0, kMaxInt64);
    if (!tensor.empty()) reach = checked_count(tensor, extent - 1, stride, reach);
  }
  if (view.strides ? std::cmp_less(view.size, reach) : std::cmp_not_equal(view.size, reach)) {
    refuse(tensor.describe() + " needs " + std::to_string(reach) + " elements, but its view has " +
           std::to_string(view.size));
  }
  if (tensor.empty()) return {};

  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  if (address == 0) refuse(tensor.name + " is null");
  if (address % alignof(float) != 0) refuse(tensor.name + " is not aligned for its dtype");
  return {strides, address, address + reach * sizeof(float)};
}

/// Two threads would race on an element that belongs to two rows.
void check_rows_are_disjoint(const Extents& tensor, const Strides& strides) {
  if (tensor.empty()) return;
  auto axes = tensor.axes(strides);
  std::sort(axes.begin(), axes.end());
  std::int64_t reach = tensor.channels;
  for (const auto& [stride, extent] : axes) {
    if (extent > 1 && stride < reach) refuse("the strides of " + tensor.name + " overlap its rows");
    reach += (extent - 1) * stride;
  }
}

Tensor<const float> checked_input(const InputView& view, const Extents& tensor,
                                  const Placement& out) {
  const Placement in = place(view, tensor);
  if (in.begin < out.end && out.begin < in.end) refuse("out overlaps " + tensor.name);
  return {static_cast<const float*>(view.data), in.strides};
}

}  // namespace

Problem validate(const ForwardArgs& args) {
  const Shape& s = args.shape;
  check_shape(s);
  check_mask(args.mask);
  check_range("threads", args.threads, 0, kMaxThreads);
  const float scale = args.scale.value_or(1 / std::sqrt(static_cast<float>(s.head_dim)));
  if (!std::isfinite(scale)) refuse("scale must be finite");

  const Extents out_extents{"out", s.batch, s.heads, s.query_len, s.value_dim};
  const Placement out = place(args.out, out_extents);
  check_rows_are_disjoint(out_extents, out.strides);
  return {.shape = s,
          .mask = args.mask,
          .scale = scale,
          .q = checked_input(args.q, {"q", s.batch, s.heads, s.query_len, s.head_dim}, out),
          .k = checked_input(args.k, {"k", s.batch, s.kv_heads, s.key_len, s.head_dim}, out),
          .v = checked_input(args.v, {"v", s.batch, s.kv_heads, s.key_len, s.value_dim}, out),
          .out = {static_cast<float*>(args.out.data), out.strides}};
}

}  // namespace flopgate::attention::detail
