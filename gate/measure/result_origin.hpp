#pragma once

#include <string>

#include "text/strings.hpp"

namespace flopgate {

/// What a Google Benchmark file says of where it was measured. All of it is printable.
struct ResultOrigin {
  std::string executable;  ///< Its file name; empty before 1.4.
  std::string machine;     ///< Processors, caches, and the library's version and build type.
  Strings details;         ///< The host's name and its clock, which may differ in every run.
};

/// `json` is a file that parse_results() accepts.
ResultOrigin origin_of_results(std::string json);

}  // namespace flopgate
