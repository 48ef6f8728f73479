#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "system/files.hpp"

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

}  // namespace flopgate
