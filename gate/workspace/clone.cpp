#include "workspace/clone.hpp"

#include "forge/forge.hpp"
#include "text/glob.hpp"
#include "workspace/remote.hpp"

namespace flopgate {

Git git_for_origin(const fs::path& root) {
  Git git{root};
  const std::optional<Event> event = current_forge().event();
  if (!event) return git;
  git.extra_environment["GIT_TERMINAL_PROMPT"] = "0";
  const std::optional<std::string> token = current_forge().token();
  return token ? with_login(git, event->server_url, current_forge().git_login(*token)) : git;
}

std::optional<Event> event_about(const fs::path& root) {
  std::optional<Event> event = current_forge().event();
  if (!event) return std::nullopt;
  const Remote origin(Git{root});
  const std::string url = origin.git().answer({"config", "remote.origin.url"}).value_or("");
  const std::string name = "*/" + glob_escape(lower_case(event->repository));
  const bool is_ours =
      event->commit.empty() || origin.has(event->commit) ||
      (event->pull_request && origin.has(event->pull_request->head_commit)) ||
      (!event->repository.empty() && any_glob_matches({name, name + ".git"}, lower_case(url)));
  return is_ours ? event : std::nullopt;
}

Clone::Clone(const fs::path& root, std::optional<Event> event,
             const std::vector<fs::path>& not_sources, const fs::path& stage)
    : event_(std::move(event)),
      origin_(event_ ? git_for_origin(root) : Git{root}),
      reader_(root, not_sources, stage,
              event_ ? std::optional(origin_.git().extra_environment) : std::nullopt),
      changes_(reader_.changes()) {}

Revisions Clone::choose(const RevisionRequest& request) const {
  return event_ ? choose_revisions_for(*event_, origin_, request, !changes_.empty())
                : choose_revisions(origin_.git().folder, request, !changes_.empty());
}

void Clone::require(const std::string& commit) const {
  if (origin_.has(commit)) return;
  if (!event_) throw Error("this clone lacks {}; run: flopgate fetch", commit);
  try {
    origin_.fetch_commit(commit);
  } catch (const Error& error) {
    throw fetch_failure(commit, error);
  }
}

Sources Clone::head_sources(const Revision& head) {
  Sources sources = sources_of(head);
  reader_.clone_submodules_except(sources.missing_submodules);
  return sources;
}

Sources Clone::sources_of(const Revision& revision) {
  return revision.is_working_tree ? reader_.working_tree() : reader_.commit(*revision.commit);
}

}  // namespace flopgate
