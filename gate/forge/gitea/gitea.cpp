#include "forge/gitea/gitea.hpp"

#include "os/environment.hpp"

namespace flopgate {
namespace {

class Gitea : public Forge {
 public:
  /// `prefix` starts the names of its variables.
  Gitea(const std::string& title, const std::string& prefix, Strings hosts,
        std::string runner_label)
      : prefix_(prefix), runner_label_(std::move(runner_label)) {
    const std::string name = lower_case(title);
    words_ = {.name = name,
              .hosts = std::move(hosts),
              .own_files = {"." + name + "/*"},
              .copy_folder = "." + name + "/flopgate-copy",
              .token_variable = prefix + "TOKEN",
              .require_the_check = "On " + title +
                                   ", under Settings > Branches, require the status check "
                                   "\"flopgate / flopgate (pull_request)\".",
              .check_out_the_change = "give actions/checkout no ref",
              .check_out_without_credentials = "check out with persist-credentials: false",
              .allow_pushing = "pushing needs a token that may write to the repository"};
  }

  std::optional<Event> event() const override {
    if (!is_current()) return std::nullopt;
    ActionsEvent whole = read_actions_event();
    // Its payload has no `forced`, and lists only the latest few commits, the newest first.
    if (whole.push) whole.push = Event::Push{.before = whole.push->before, .may_be_forced = true};
    return static_cast<const Event&>(whole);
  }

  bool is_current() const override {
    return environment_value(prefix_ + "ACTIONS") && environment_value("GITHUB_EVENT_NAME");
  }

  // Outside its jobs, GITHUB_TOKEN is GitHub's.
  std::optional<std::string> token() const override {
    Strings variables = {words_.token_variable};
    if (is_current())
      append(variables, {"FORGEJO_TOKEN", "GITEA_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"});
    return token_in(variables);
  }

  std::string git_login(const std::string& token) const override {
    return "x-access-token:" + token;
  }

  Strings secret_variables() const override { return {"actions_*"}; }

  Strings steering_variables() const override { return actions_steering_variables(); }

  Commented comment(const CommentRequest& request) const override {
    const ActionsEvent event = is_current() ? read_actions_event() : ActionsEvent();
    const std::string repository = repository_of(request, event);
    if (const auto reason = why_no_pull_request(request, event)) return {"no comment: " + *reason};
    const std::string url_variable = is_current() ? "GITHUB_API_URL" : prefix_ + "API_URL";
    const Connection connection{.api_url = url_in(url_variable),
                                .token = token().value_or(""),
                                .url_variable = url_variable,
                                .token_variable = words_.token_variable};
    const Comment comment = comment_for(request, event);
    Thread thread = issue_thread(repository, comment.pull_request);
    thread.login_of_jobs = words_.name + "-actions";
    thread.allow_commenting = "A fork's never may; an access token needs the scope write:issue";
    Footer footer;
    if (!event.server_url.empty()) {
      footer.changes_url =
          fmt::format("{}/{}/pulls/{}/files", event.server_url, repository, comment.pull_request);
      // Its pages go by a run's number, not its id.
      if (const auto number = environment_value("GITHUB_RUN_NUMBER")) {
        footer.run_url =
            fmt::format("{}/{}/actions/runs/{}", event.server_url, event.repository, *number);
      }
    }
    return publish_comment(connection, thread, comment, request, footer);
  }

  std::vector<PipelineFile> pipeline(const PipelineSettings& settings) const override {
    return {gitea_workflow(settings, words_, runner_label_)};
  }

  const ForgeWords& words() const override { return words_; }

 private:
  std::string prefix_;
  std::string runner_label_;
  ForgeWords words_;
};

}  // namespace

const Forge& gitea() {
  static const Gitea forge("Gitea", "GITEA_", {"*gitea*"}, "ubuntu-latest");
  return forge;
}

const Forge& forgejo() {
  static const Gitea forge("Forgejo", "FORGEJO_", {"*forgejo*", "codeberg.org"}, "docker");
  return forge;
}

}  // namespace flopgate
