#include "reference/buffer.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "flopgate/half.hpp"

namespace flopgate::attention::reference {
namespace {

constexpr std::int64_t kChunk = 1024;

std::uint32_t scramble(std::uint32_t bits) {
  constexpr std::uint32_t kGoldenRatio = 0x9E3779B1;
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 15)) * kGoldenRatio;
  return bits;
}

template <typename Half>
void widen(const std::byte* from, std::span<float> to) {
  const auto* halves = reinterpret_cast<const Half*>(from);
  for (float& value : to) value = to_float(*halves++);
}

template <typename Half, Half (*kNarrow)(float)>
void narrow(std::span<const float> from, std::byte* to) {
  auto* halves = reinterpret_cast<Half*>(to);
  for (const float value : from) *halves++ = kNarrow(value);
}

}  // namespace

float round_to(DType dtype, float value) {
  if (dtype == DType::f32) return value;
  return dtype == DType::bf16 ? to_float(to_bf16(value)) : to_float(to_fp16(value));
}

Buffer::Buffer(DType dtype, std::int64_t size, float value)
    : dtype_(dtype), bytes_(size * size_of(dtype)) {
  fill(value);
}

Buffer::Buffer(DType dtype, std::span<const float> values)
    : dtype_(dtype), bytes_(values.size() * size_of(dtype)) {
  set(0, values);
}

// Hashing the index vectorises, where a generator's state would not: benchmarks pay for this at
// every launch.
Buffer Buffer::random(DType dtype, std::int64_t size, std::uint32_t stream) {
  Buffer buffer;
  buffer.dtype_ = dtype;
  buffer.bytes_.resize(size * size_of(dtype));
  std::uint32_t counter = scramble(stream + 1);
  std::array<float, kChunk> chunk;
  for (std::int64_t begin = 0; begin < size; begin += kChunk) {
    for (float& value : chunk) {
      value = static_cast<float>(static_cast<std::int32_t>(scramble(counter++)) >> 8) * 0x1p-22F;
    }
    buffer.set(begin, std::span(chunk).first(std::min(kChunk, size - begin)));
  }
  return buffer;
}

InputView Buffer::input(std::optional<Strides> strides) const {
  return {bytes_.data(), static_cast<std::size_t>(size()), dtype_, strides};
}

OutputView Buffer::output(std::optional<Strides> strides) {
  return {bytes_.data(), static_cast<std::size_t>(size()), dtype_, strides};
}

std::vector<float> Buffer::floats(std::int64_t begin, std::int64_t count) const {
  const std::byte* const from = bytes_.data() + byte_offset(begin, count);
  std::vector<float> values(count);
  if (dtype_ == DType::f32) std::copy_n(reinterpret_cast<const float*>(from), count, values.data());
  if (dtype_ == DType::bf16) widen<BFloat16>(from, values);
  if (dtype_ == DType::fp16) widen<Float16>(from, values);
  return values;
}

void Buffer::set(std::int64_t begin, std::span<const float> values) {
  std::byte* const to = bytes_.data() + byte_offset(begin, std::ssize(values));
  if (dtype_ == DType::f32) std::ranges::copy(values, reinterpret_cast<float*>(to));
  if (dtype_ == DType::bf16) narrow<BFloat16, to_bf16>(values, to);
  if (dtype_ == DType::fp16) narrow<Float16, to_fp16>(values, to);
}

void Buffer::fill(std::int64_t begin, std::int64_t count, float value) {
  if (count == 0) return;
  set(begin, value);
  for (std::int64_t done = 1; done < count; done *= 2) {
    copy(begin + done, *this, begin, std::min(done, count - done));
  }
}

Buffer Buffer::slice(std::int64_t begin, std::int64_t count) const {
  Buffer part(dtype_, count);
  part.copy(0, *this, begin, count);
  return part;
}

void Buffer::copy(std::int64_t to, const Buffer& source, std::int64_t from, std::int64_t count) {
  if (source.dtype_ != dtype_) throw std::invalid_argument("the buffers' dtypes differ");
  std::copy_n(source.bytes_.data() + source.byte_offset(from, count), count * size_of(dtype_),
              bytes_.data() + byte_offset(to, count));
}

std::int64_t Buffer::byte_offset(std::int64_t begin, std::int64_t count) const {
  if (begin < 0 || count < 0 || begin + count > size()) throw std::out_of_range("past a buffer");
  return begin * size_of(dtype_);
}

}  // namespace flopgate::attention::reference
