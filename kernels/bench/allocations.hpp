#pragma once

#include <cstdint>

namespace flopgate::attention::bench {

/// All that the program has asked `new` for so far.
std::int64_t allocated_bytes();

}  // namespace flopgate::attention::bench
