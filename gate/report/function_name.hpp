#pragma once

#include <string>
#include <string_view>

namespace flopgate {

/// A demangled name for people. A long one has <...> and (...) for its template arguments and
/// parameters; if that is not enough it loses its start, as the function's own name comes last.
std::string short_function_name(std::string_view name);

}  // namespace flopgate
