#include "forge/forge.hpp"

#include "forge/gitea/gitea.hpp"
#include "forge/github/github.hpp"
#include "forge/gitlab/gitlab.hpp"
#include "os/environment.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

// The jobs of each of the first three also set the variables of those after it.
const std::vector<const Forge*>& all_forges() {
  static const std::vector all = {
      &forgejo(),
      &gitea(),
      &github(),
      &gitlab(),
  };
  return all;
}

const Forge* first_forge(const std::function<bool(const Forge*)>& fits) {
  const auto found = std::ranges::find_if(all_forges(), fits);
  return found == all_forges().end() ? nullptr : *found;
}

// Of https://USER@HOST/PATH, or USER@HOST:PATH.
std::string host_of_remote(std::string url) {
  if (const std::size_t end = url.find("://"); end != std::string::npos) url.erase(0, end + 3);
  url = url.substr(0, url.find('/'));
  url.erase(0, url.rfind('@') + 1);
  return lower_case(url.substr(0, url.find(':')));
}

}  // namespace

const Forge& current_forge() {
  const Forge* current = first_forge(&Forge::is_current);
  return current != nullptr ? *current : github();
}

const Forge& forge_named(const std::string& name) {
  const Forge* named = first_forge(
      [&](const Forge* forge) { return forge->words().name == lower_case(trim(name)); });
  if (named == nullptr) throw Error("'{}' is none of {}", name, forge_names());
  return *named;
}

std::string forge_names() {
  Strings names;
  for (const Forge* forge : all_forges()) names.push_back(forge->words().name);
  return join(names, ", ");
}

const Forge& forge_of_repository(const std::string& origin_url,
                                 const std::function<bool(const std::string& glob)>& has_file) {
  const Forge* found = first_forge(&Forge::is_current);
  if (found != nullptr) return *found;
  const std::string host = host_of_remote(origin_url);
  found =
      first_forge([&](const Forge* forge) { return any_glob_matches(forge->words().hosts, host); });
  if (found != nullptr) return *found;
  // Projects on the others often keep .github too.
  found = first_forge([&](const Forge* forge) {
    return forge != &github() && std::ranges::any_of(forge->words().own_files, has_file);
  });
  return found != nullptr ? *found : github();
}

const Forge& forge_for_comment(const CommentRequest& request) {
  const Forge& current = current_forge();
  return request.repository && !current.token() && github().token() ? github() : current;
}

bool is_forge_file(const std::string& path) {
  return first_forge([&](const Forge* forge) {
           return any_glob_matches(forge->words().own_files, path);
         }) != nullptr;
}

std::string parse_action(const std::string& text) {
  std::string action(trim(text));
  if (!is_plain(action, "-_./@+") || !any_glob_matches({"./*", "?*/?*@?*"}, action)) {
    throw Error("'{}' names no action; write OWNER/REPOSITORY@REF, or ./FOLDER", action);
  }
  return action == kPlaceholderAction ? "" : action;
}

std::string checked_commit(const std::string& id, const std::string& source) {
  if (id.find_first_not_of('0') == std::string::npos) return "";
  if (!is_commit_id(id)) throw Error("{} is no full commit id", source);
  return id;
}

std::string url_in(const std::string& variable, const std::string& otherwise) {
  const std::string text(trim(environment_value(variable).value_or(otherwise)));
  return text.substr(0, text.find_last_not_of('/') + 1);
}

std::optional<std::string> token_in(const Strings& variables) {
  for (const std::string& name : variables) {
    if (const auto value = environment_value(name)) return std::string(trim(*value));
  }
  return std::nullopt;
}

std::string parse_comment_key(std::string_view text) {
  constexpr std::size_t kLongestKey = 64;
  if (!is_plain(text, "-_.+") || text.empty() || text.size() > kLongestKey) {
    throw Error("a key has 1 to {} letters, digits and any of - _ . +", kLongestKey);
  }
  return std::string(text);
}

bool is_plain(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](const char& c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(others, {&c, 1});
  });
}

}  // namespace flopgate
