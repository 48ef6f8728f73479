#pragma once

#include <string>
#include <vector>

namespace flopgate {

/// The cores that this process may run on.
std::vector<int> allowed_cores();

/// How many of them it can keep busy, given its control groups' quota.
std::size_t usable_cores();

/// What makes times comparable, as one line: processor, architecture, usable cores and memory.
std::string machine_fingerprint();

}  // namespace flopgate
