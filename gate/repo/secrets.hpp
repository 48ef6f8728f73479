// Keeps credentials from a commit's code, which runs as our user and can read what that user can.
#pragma once

#include <map>
#include <string>

#include "repo/git.hpp"

namespace flopgate {

/// Clears secrets from /proc/self/environ. They stay in this process's environment.
void conceal_own_secrets();

/// While it lives, credentials such as actions/checkout persists are out of the configuration of a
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
