#pragma once

#include "system/environment.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// This process's environment, without what a commit's build and benchmarks must not get: secrets,
/// the means to steer a workflow or the user's repository, and Google Benchmark's flag defaults.
Environment guest_environment();

/// Whether a variable's name marks it as a secret. A language model's setting, such as
/// MAX_TOKEN_LEN=128, is none.
bool is_secret(std::string_view variable, std::string_view value);

/// The names of this process's secrets, apart from those of git and the CI runner.
Strings withheld_secrets();

}  // namespace flopgate
