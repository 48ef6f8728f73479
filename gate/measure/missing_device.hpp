// How programs say that their GPU is not there.
#pragma once

#include <string_view>

namespace flopgate {

/// Whether the last words of a failed program are those of CUDA, HIP or the loader for it.
bool runtime_lacks_device(std::string_view message);

/// Whether a benchmark's reason for skipping says so, in those words or in its own.
bool skips_for_device(std::string_view message);

}  // namespace flopgate
