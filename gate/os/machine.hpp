#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/files.hpp"

namespace flopgate {

/// The cores that this process may run on.
std::vector<int> allowed_cores();

/// How many of them it can keep busy, given its control groups' quota.
std::size_t usable_cores();

double memory_bytes();

/// The processor's model and features: all that -march=native depends on.
std::string processor_features();

/// Whether the processor has AVX-512.
bool has_avx512();

/// What makes times comparable, as one line: processor, architecture, usable cores and memory, and
/// the GPUs that nvidia-smi lists, with their driver.
std::string machine_fingerprint();

/// The cores' worth of CPU time that this process's control groups allow, if they limit it. `root`
/// is where /proc and /sys are found.
std::optional<double> cpu_quota(const fs::path& root = "/");

}  // namespace flopgate
