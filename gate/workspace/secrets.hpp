#pragma once

#include "workspace/git.hpp"

namespace flopgate {

/// This process's environment, without what a commit's build and benchmarks must not get: secrets,
/// the means to steer a CI job or the user's repository, and what `withheld` matches in lower case.
Environment sanitized_env(Strings withheld);

/// Whether a variable's name marks it as a secret. A language model's setting, such as
/// MAX_TOKEN_LEN=128, is none.
bool is_secret(std::string_view variable, std::string_view value);

/// The names of this process's secrets, apart from those of git and the CI runner.
Strings withheld_secrets();

// Keeps credentials from a commit's code, which runs as our user and can read what that user can.

/// Clears secrets from /proc/self/environ. They stay in this process's environment.
void conceal_own_secrets();

/// While it lives, credentials such as a CI job's checkout leaves are out of the configuration of a
/// repository and its submodules, and only in this process's memory.
class HiddenCredentials {
 public:
  explicit HiddenCredentials(const fs::path& root);

  /// Ends every descendant, and then puts them back.
  ~HiddenCredentials();
  HiddenCredentials(const HiddenCredentials&) = delete;
  HiddenCredentials& operator=(const HiddenCredentials&) = delete;

  /// What the user should change, if git had credentials.
  const Strings& advice() const { return advice_; }

 private:
  void hide(const Git& git, const std::string& config_option);
  void restore() const;

  std::map<fs::path, std::string> files_;  ///< As they were.
  Strings advice_;
};

}  // namespace flopgate
