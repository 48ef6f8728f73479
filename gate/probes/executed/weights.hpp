#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "domain/benchmark.hpp"
#include "os/files.hpp"
#include "probes/executed/callgrind_file.hpp"

namespace flopgate {

/// The machine code of an x86-64 program or shared library.
class ElfCode {
 public:
  /// Throws Error for any other file.
  explicit ElfCode(const fs::path& path);

  /// The code from a link-time address to the end of its segment; empty if there is none.
  std::string_view from(std::uint64_t address) const;

 private:
  std::vector<std::pair<std::uint64_t, std::string>> segments_;
};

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

/// Decodes each instruction from its file, and gives the share of one of `iterations`. Throws Error
/// if there is code that it cannot read, since that may hold any number of FLOPs.
Observation weigh_profile(const Profile& profile, double iterations);

}  // namespace flopgate
