#include "repo/secrets.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <utility>

#include "repo/guest_environment.hpp"
#include "system/interrupt.hpp"

namespace flopgate {
namespace {

// Regular expressions, for `git config`.
struct CredentialSetting {
  const char* key;
  const char* value;
};

constexpr std::array<CredentialSetting, 3> kCredentialSettings = {
    {{"^http\\..*extraheader$", "^(AUTHORIZATION|[Aa]uthorization):"},
     {"^(remote|submodule)\\..*url$", "^https?://[^/]+@"},
     {"^url\\.https?://[^/]+@.*insteadof$", "."}}};

std::vector<fs::path> submodule_configs(const Git& git) {
  std::vector<fs::path> files;
  std::error_code none;
  for (fs::recursive_directory_iterator entry(git.path("--git-dir") / "modules", none), end;
       entry != end; ++entry) {
    const fs::path& path = entry->path();
    if (!fs::exists(path.parent_path() / "HEAD")) continue;
    if (path.filename() == "config") files.push_back(path);
    if (path.filename() != "modules") entry.disable_recursion_pending();
  }
  return files;
}

}  // namespace

void conceal_own_secrets() {
  // The kernel shows the memory that the variables started in, whatever unsetenv does.
  static std::list<std::string> copies;
  if (!copies.empty()) return;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (!is_secret(text.substr(0, equals), text.substr(equals + 1))) continue;
    std::memset(std::exchange(*entry, copies.emplace_back(text).data()), 0, text.size());
  }
}

HiddenCredentials::HiddenCredentials(const fs::path& root) {
  prctl(PR_SET_DUMPABLE, 0);  // Now only root can read our memory.
  const Git git{root};
  try {
    hide(git, "--local");
    for (const fs::path& file : submodule_configs(git)) hide(git, "--file=" + file.string());
  } catch (...) {
    restore();
    throw;
  }
  const bool remain = std::ranges::any_of(kCredentialSettings, [&](const CredentialSetting& s) {
    return git.answer({"config", "--get-regexp", s.key, s.value}).has_value();
  });
  if (!remain && files_.empty()) return;
  advice_.push_back(fmt::format(
      "git's configuration holds credentials, which {}; check out with persist-credentials: false, "
      "and give GITHUB_TOKEN only to an earlier step that runs flopgate fetch",
      remain ? "the build could read" : "were set aside while the build ran"));
}

HiddenCredentials::~HiddenCredentials() {
  kill_descendants();
  restore();
}

void HiddenCredentials::hide(const Git& git, const std::string& config_option) {
  for (const auto& [key, value] : kCredentialSettings) {
    const auto found = git.answer({"config", config_option, "--includes", "--show-origin",
                                   "--name-only", "-z", "--get-regexp", key, value});
    const Strings fields = split(found.value_or(""), '\0');  // "file:PATH", key, "file:PATH"...
    for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
      const fs::path file = fs::canonical(git.folder / fields[i].substr(fields[i].find(':') + 1));
      files_.try_emplace(file, read_file(file));
      git.answer({"config", "--file", file, "--unset-all", fields[i + 1], value});
    }
  }
}

void HiddenCredentials::restore() const {
  for (const auto& [file, text] : files_) {
    try {
      write_file(file, text);
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "flopgate: cannot put git's credentials back: {}\n", error.what());
    }
  }
}

}  // namespace flopgate
