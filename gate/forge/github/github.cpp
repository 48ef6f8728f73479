#include "forge/github/github.hpp"

#include <set>

#include "os/environment.hpp"

namespace flopgate {
namespace {

ActionsEvent read_github_event() {
  ActionsEvent event = read_actions_event();
  if (event.server_url.empty()) event.server_url = "https://github.com";
  return event;
}

// The open pull request whose head is the repository, branch and commit that a run judged, as
// GitHub tells it; nothing if it has been closed or has moved on. `claimed` is the run's own word,
// and only chooses among those. Throws Error if that leaves several, or the claim is false.
std::optional<std::int64_t> pull_request_of_run(const Connection& connection,
                                                const std::string& repository,
                                                const ActionsEvent::WorkflowRun& run,
                                                std::optional<std::int64_t> claimed) {
  if (run.head_repository_id == 0) return std::nullopt;  // the fork was deleted
  // The payload's own list of pull requests is empty for a fork.
  const std::string query =
      fmt::format("/repos/{}/pulls?state=open&per_page=100&head={}", repository,
                  url_encoded(run.head_owner + ":" + run.head_branch));
  std::set<std::int64_t> numbers;
  Api(connection).for_each(query, [&](const JsonField& pull) {
    if (pull.text_at("head.sha") == run.head_commit &&
        pull.text_at("head.ref") == run.head_branch &&
        pull.number_at("head.repo.id") == run.head_repository_id) {
      numbers.insert(pull.number_at("number"));
    }
  });
  if (numbers.empty()) return std::nullopt;
  if (claimed && !numbers.contains(*claimed)) {
    throw Error("the report claims pull request {}, which is not what run {} judged", *claimed,
                run.id);
  }
  if (!claimed && numbers.size() > 1) {
    throw Error("{} pull requests have the head that run {} judged; name one with --pr",
                numbers.size(), run.id);
  }
  return claimed.value_or(*numbers.begin());
}

class GitHub : public Forge {
 public:
  std::optional<Event> event() const override {
    if (!is_current()) return std::nullopt;
    const ActionsEvent whole = read_github_event();
    return static_cast<const Event&>(whole);
  }

  bool is_current() const override { return environment_value("GITHUB_EVENT_NAME").has_value(); }

  std::optional<std::string> token() const override {
    return token_in({"GITHUB_TOKEN", "GH_TOKEN"});
  }

  std::string git_login(const std::string& token) const override {
    return "x-access-token:" + token;
  }

  Strings secret_variables() const override { return {"actions_*"}; }

  Strings steering_variables() const override { return actions_steering_variables(); }

  Commented comment(const CommentRequest& asked) const override {
    ActionsEvent event = read_github_event();
    const std::string repository = repository_of(asked, event);
    const Connection connection =
        github_connection(url_in("GITHUB_API_URL", "https://api.github.com"), token().value_or(""));
    CommentRequest request = asked;
    Footer footer;
    if (const auto& run = event.workflow_run) {
      if (run->event != "pull_request") return {"no comment: the run was not for a pull request"};
      request.pull_request = pull_request_of_run(connection, repository, *run, asked.pull_request);
      if (!request.pull_request) {
        return {"no comment: no open pull request is at the commit that the run judged"};
      }
      request.commit = run->head_commit;
      event.run = run->id;
      footer.remark = "as reported by the pull request's own run";
    }
    if (const auto reason = why_no_pull_request(request, event)) return {"no comment: " + *reason};
    const Comment comment = comment_for(request, event);
    footer.changes_url = fmt::format("{}/{}/pull/{}/files?file-filters%5B%5D=.toml",
                                     event.server_url, repository, comment.pull_request);
    if (event.run != 0 && !event.repository.empty()) {
      footer.run_url =
          fmt::format("{}/{}/actions/runs/{}", event.server_url, event.repository, event.run);
    }
    return publish_comment(connection, github_thread(repository, comment.pull_request), comment,
                           request, footer);
  }

  std::vector<PipelineFile> pipeline(const PipelineSettings& settings) const override {
    return workflow_files(settings);
  }

  const ForgeWords& words() const override {
    static const ForgeWords words{
        .name = "github",
        .hosts = {"*github*"},
        .own_files = {".github/*"},
        .copy_folder = ".github/actions/flopgate",
        .token_variable = "GITHUB_TOKEN",
        .require_the_check =
            "On GitHub, under Settings > Rules, require the status check \"flopgate\".",
        .check_out_the_change = "give actions/checkout no ref",
        .check_out_without_credentials = "check out with persist-credentials: false",
        .allow_pushing = "in a workflow, pushing needs 'contents: write'"};
    return words;
  }
};

}  // namespace

Connection github_connection(const std::string& api_url, const std::string& token) {
  return {.api_url = api_url,
          .token = token,
          .url_variable = "GITHUB_API_URL",
          .token_variable = "GITHUB_TOKEN",
          .headers = {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"}};
}

Thread github_thread(const std::string& repository, std::int64_t pull_request) {
  Thread thread = issue_thread(repository, pull_request);
  thread.login_of_jobs = "github-actions[bot]";
  thread.allow_commenting =
      "A fork's never may, so the workflow for forks does it; any other needs the permission "
      "pull-requests: write";
  return thread;
}

const Forge& github() {
  static const GitHub forge;
  return forge;
}

}  // namespace flopgate
