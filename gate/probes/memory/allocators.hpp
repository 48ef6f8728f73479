// The functions that allocate, by their names.
#pragma once

#include "probes/trace/address_space.hpp"

namespace flopgate::trace {

/// Which argument holds the size. A product is of the first two; a mapping's is the second, and
/// counts only if no file is mapped. With none, neither the call counts nor any that it makes.
enum class SizeIn { kFirst, kProduct, kSecond, kMapping, kThird, kNone };

/// Nothing for a function that is no allocator.
std::optional<SizeIn> size_argument_of(std::string_view symbol);

/// The allocator that starts there, or null.
const FunctionSymbol* allocator_at(const CodeOrigin& origin);

/// Throws Error, with the remedy, if the process has none: it would seem never to allocate.
void require_an_allocator(AddressSpace& memory);

}  // namespace flopgate::trace
