#pragma once

#include "system/environment.hpp"

namespace flopgate {

/// This process's environment, without what a commit's build and benchmarks must not get: secrets,
/// the means to steer a workflow or the user's repository, and Google Benchmark's flag defaults.
Environment guest_environment();

/// Whether a variable's name marks it as a secret.
bool names_a_secret(std::string_view variable);

}  // namespace flopgate
