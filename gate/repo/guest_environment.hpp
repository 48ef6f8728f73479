#pragma once

#include "system/environment.hpp"

namespace flopgate {

/// This process's environment, without what a commit's build and benchmarks must not get: secrets,
/// the means to steer a workflow or the user's repository, and Google Benchmark's flag defaults.
Environment guest_environment();

}  // namespace flopgate
