#include "pipeline/origin.hpp"

#include "github/event.hpp"
#include "repo/remote.hpp"

namespace flopgate {

std::optional<std::string> workflow_token() {
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN"}) {
    if (const auto token = environment_value(name)) return std::string(trim(*token));
  }
  return std::nullopt;
}

Git git_for_origin(const fs::path& root) {
  Git git{root};
  const std::optional<Event> event = current_event();
  if (!event) return git;
  git.extra_environment["GIT_TERMINAL_PROMPT"] = "0";
  const std::optional<std::string> token = workflow_token();
  return token ? with_token(git, event->server_url, *token) : git;
}

}  // namespace flopgate
