#include "workspace/secrets.hpp"

#include <sys/prctl.h>

#include <array>
#include <list>

#include "forge/forge.hpp"
#include "os/interrupt.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

bool is_secret_of_tools(const std::string& name) {
  return any_glob_matches({"git_config_value_*", "git_config_parameters"}, name) ||
         any_glob_matches(current_forge().secret_variables(), name);
}

// Both the name and the value must look so: VAULT_TOKEN_ID is a secret, and so is a long value.
bool is_model_setting(const std::string& name, std::string_view value) {
  constexpr std::size_t kLongestToken = 19;
  const bool is_numbers = value.find_first_not_of("0123456789.,-[] ") == std::string_view::npos;
  const Strings words = split(name, '_');
  const auto token = std::ranges::find(words, "token");
  const auto is_among = [](const std::string& word, std::string_view list) {
    return contains(list, " " + word + " ");
  };
  if (token == words.end()) return false;
  const bool is_special =
      token != words.begin() &&
      is_among(token[-1],
               " max min num per first last next new bos eos eot eod pad unk sep cls mask start "
               "end stop special image video audio vision ");
  const bool is_quantity =
      token + 1 != words.end() &&
      is_among(token[1],
               " id ids index len length count limit size budget dim dims batch chunk rate ratio "
               "drop dropout type ");
  return (is_special && (is_numbers || value.size() <= kLongestToken)) ||
         (is_quantity && is_numbers && value.size() <= kLongestToken);
}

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

bool is_secret(std::string_view variable, std::string_view value) {
  const std::string name = lower_case(variable);
  return any_glob_matches(
             {"*secret*", "*password*", "*_pat", "*api_key*", "*access_key*", "*private_key*"},
             name) ||
         is_secret_of_tools(name) ||
         (any_glob_matches({"*token", "*token_*"}, name) && !is_model_setting(name, value));
}

Strings withheld_secrets() {
  Strings names;
  for (const auto& [name, value] : current_environment()) {
    if (is_secret(name, value) && !is_secret_of_tools(lower_case(name))) {
      names.push_back(name);
    }
  }
  return names;
}

Environment sanitized_env(Strings withheld) {
  append(withheld, {"git_config_count", "git_config_key_*"});
  append(withheld, current_forge().steering_variables());
  Environment environment = environment_without_git();
  std::erase_if(environment, [&](const auto& variable) {
    return is_secret(variable.first, variable.second) ||
           any_glob_matches(withheld, lower_case(variable.first));
  });
  return environment;
}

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
  if (current_forge().words().check_out_without_credentials.empty()) {
    if (remain)
      advice_.emplace_back(
          "git's global configuration holds credentials, which the build could read");
    return;
  }
  advice_.push_back(
      fmt::format("git's configuration holds credentials, which {}; {}, and give {} only to an "
                  "earlier step that "
                  "runs flopgate fetch",
                  remain ? "the build could read" : "were set aside while the build ran",
                  current_forge().words().check_out_without_credentials,
                  current_forge().words().token_variable));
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
