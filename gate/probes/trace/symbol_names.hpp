// The names that compilers give to functions, as people read them.
#pragma once

#include <string>
#include <string_view>

namespace flopgate::trace {

/// Demangled, and the same for all the parts and copies that a compiler makes of one function.
std::string readable_name(std::string_view symbol);

/// Whether a mangled name is in the standard library of C++ or Rust, or in a harness.
bool is_standard_symbol(std::string_view symbol);

}  // namespace flopgate::trace
