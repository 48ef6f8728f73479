// A dense tensor of any dtype, read and written as floats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "flopgate/tensor.hpp"

namespace flopgate::attention::reference {

inline constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

/// The nearest value that `dtype` holds.
float round_to(DType dtype, float value);

class Buffer {
 public:
  Buffer() = default;
  Buffer(DType dtype, std::int64_t size, float value = kNaN);
  Buffer(DType dtype, std::span<const float> values);

  /// Uniform in [-2, 2), and the same on every platform.
  static Buffer random(DType dtype, std::int64_t size, std::uint32_t stream);

  DType dtype() const { return dtype_; }
  std::int64_t size() const { return std::ssize(bytes_) / size_of(dtype_); }
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  InputView input(std::optional<Strides> strides = {}) const;
  OutputView output(std::optional<Strides> strides = {});

  float get(std::int64_t index) const { return floats(index, 1)[0]; }
  std::vector<float> floats() const { return floats(0, size()); }
  std::vector<float> floats(std::int64_t begin, std::int64_t count) const;

  void set(std::int64_t index, float value) { set(index, {&value, 1}); }
  void set(std::int64_t begin, std::span<const float> values);
  void fill(float value) { fill(0, size(), value); }
  void fill(std::int64_t begin, std::int64_t count, float value);

  Buffer slice(std::int64_t begin, std::int64_t count) const;
  /// Copies `count` elements of `source`, from `from` on, to `to`.
  void copy(std::int64_t to, const Buffer& source, std::int64_t from, std::int64_t count);

  /// Whether both hold the same bits.
  bool operator==(const Buffer&) const = default;

 private:
  /// Throws std::out_of_range unless these elements exist.
  std::int64_t byte_offset(std::int64_t begin, std::int64_t count) const;

  DType dtype_ = DType::f32;
  std::vector<std::byte> bytes_;
};

}  // namespace flopgate::attention::reference
