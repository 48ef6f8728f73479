// Why benchmarks are slower or allocate more, in words.
#pragma once

#include "domain/report.hpp"

namespace flopgate {

/// The benchmarks that one function slows. All of it is printable.
struct SharedCause {
  std::string function;
  Strings benchmarks;         ///< Those that were profiled, the worst first.
  std::size_t relatives = 0;  ///< Slower ones of their families that were not.
  Strings lines;              ///< The causes of the first.

  /// "slows gemm/64, gemm/128 and probably 3 more like them", with each name as `quote` gives it.
  std::string effect(std::string (*quote)(std::string_view)) const;
};

inline constexpr const char* kCausesTitle = "Why it is slower";

/// The largest slowdown first.
std::vector<SharedCause> shared_causes(const Report& report);

/// A printable line for each cause of a check.
Strings cause_lines(const Check& check);

}  // namespace flopgate
