#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace flopgate {

/// Weighs x86-64 instructions, up to AVX2 and FMA.
class X86Decoder {
 public:
  X86Decoder();
  ~X86Decoder();
  X86Decoder(const X86Decoder&) = delete;
  X86Decoder& operator=(const X86Decoder&) = delete;

  /// The floating-point operations of the first instruction in `code`: one for each lane that it
  /// adds, subtracts, multiplies, divides or takes a root or a reciprocal of, and two where it
  /// multiplies and adds. Nothing if it cannot be decoded.
  std::optional<int> flops_of(std::string_view code) const;

 private:
  std::size_t capstone_ = 0;
};

}  // namespace flopgate
