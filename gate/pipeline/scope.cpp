#include "pipeline/scope.hpp"

#include <algorithm>

#include "text/error.hpp"
#include "text/glob.hpp"
#include "text/shell.hpp"

namespace flopgate {

bool Scope::has_suite(const std::string& suite) const {
  return suites.empty() || any_glob_matches(suites, suite);
}

bool Scope::has_name(const std::string& name) const {
  return filters.empty() || any_glob_matches(filters, name);
}

Strings Scope::selection() const {
  Strings words;
  for (const std::string& glob : suites) words.push_back("--suite " + shell_word(glob));
  for (const std::string& glob : filters) words.push_back("--filter " + shell_word(glob));
  return words;
}

void require_matches(const std::string& option, const Strings& globs, const Strings& names) {
  for (const std::string& glob : globs) {
    const auto matches = [&](const std::string& name) { return glob_matches(glob, name); };
    if (std::ranges::any_of(names, matches)) continue;
    throw NoMatch("{} {} matches nothing, as a glob on whole names; the nearest is {}", option,
                  shell_word(glob), shell_word(nearest(glob, names)));
  }
}

}  // namespace flopgate
