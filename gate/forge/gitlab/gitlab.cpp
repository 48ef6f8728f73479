#include "forge/gitlab/gitlab.hpp"

#include "forge/comment.hpp"
#include "os/environment.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

std::string ci_text(const std::string& name) {
  return environment_value("CI_" + name).value_or("");
}

std::string ci_commit(const std::string& name) {
  return checked_commit(ci_text(name), "CI_" + name);
}

std::int64_t ci_number(const std::string& name) {
  const std::string text = ci_text(name);
  if (!text.empty() && (!all_digits(text) || text.size() > 18))
    throw Error("CI_{} is no number", name);
  return text.empty() ? 0 : std::stoll(text);
}

Event::PullRequest read_merge_request() {
  // Only where the job's commit is a test merge do the two branches' commits have variables.
  Event::PullRequest request{.number = ci_number("MERGE_REQUEST_IID"),
                             .head_commit = ci_commit("MERGE_REQUEST_SOURCE_BRANCH_SHA"),
                             .base_commit = ci_commit("MERGE_REQUEST_DIFF_BASE_SHA"),
                             .base_branch = ci_text("MERGE_REQUEST_TARGET_BRANCH_NAME")};
  if (request.head_commit.empty()) request.head_commit = ci_commit("COMMIT_SHA");
  if (ci_number("PROJECT_ID") != ci_number("MERGE_REQUEST_PROJECT_ID")) {
    request.fork_point = request.base_commit;
  }
  return request;
}

Event read_gitlab_event() {
  Event event{.repository = ci_text("PROJECT_PATH"),
              .server_url = url_in("CI_SERVER_URL"),
              .commit = ci_commit("COMMIT_SHA"),
              .default_branch = ci_text("DEFAULT_BRANCH"),
              .run = ci_number("PIPELINE_ID")};
  if (!ci_text("COMMIT_BRANCH").empty()) event.ref = "refs/heads/" + ci_text("COMMIT_BRANCH");
  if (!ci_text("COMMIT_TAG").empty()) event.ref = "refs/tags/" + ci_text("COMMIT_TAG");
  // A child pipeline has another source, and its parent's merge request.
  if (ci_number("MERGE_REQUEST_IID") != 0) {
    event.pull_request = read_merge_request();
  } else if (ci_text("PIPELINE_SOURCE") == "push") {
    event.push = Event::Push{.before = ci_commit("COMMIT_BEFORE_SHA"), .may_be_forced = true};
  }
  return event;
}

// As the API takes it: an id, or a path with its slashes encoded. A fork's job runs in another.
std::string project_of_request(const CommentRequest& request) {
  if (!request.repository) {
    const std::int64_t id =
        ci_number(ci_text("MERGE_REQUEST_IID").empty() ? "PROJECT_ID" : "MERGE_REQUEST_PROJECT_ID");
    if (id == 0) throw Error("outside a pipeline, name the project with --repo GROUP/NAME");
    return std::to_string(id);
  }
  const std::string& path = *request.repository;
  if (!all_digits(path) && (!is_plain(path, "-_.+/") || !glob_matches("?*/?*", path))) {
    throw Error("'{}' is no project; write GROUP/NAME, or its id", path);
  }
  return url_encoded(path);
}

Thread notes_thread(const std::string& project, std::int64_t merge_request,
                    const std::string& page) {
  const std::string path = fmt::format("/projects/{}/merge_requests/{}", project, merge_request);
  return {.pull_request = path,
          .head_field = "sha",
          .comments = path + "/notes",
          .list_query = "?per_page=100&sort=asc",
          .comment = path + "/notes",
          .update_method = "PUT",
          .author_field = "author",
          .login_field = "username",
          .comment_page = page.empty() ? "note " : page + "#note_",
          .obeys_slashes = true,
          .allow_commenting = "GITLAB_TOKEN needs the scope api, and the role Reporter"};
}

class GitLab : public Forge {
 public:
  std::optional<Event> event() const override {
    return is_current() ? std::optional(read_gitlab_event()) : std::nullopt;
  }

  bool is_current() const override { return environment_value("GITLAB_CI").has_value(); }

  // The job's own token cannot comment, and git has it from the runner already.
  std::optional<std::string> token() const override { return token_in({"GITLAB_TOKEN"}); }

  std::string git_login(const std::string& token) const override { return "oauth2:" + token; }

  // The repository's URL holds the job's token.
  Strings secret_variables() const override {
    return {"ci_repository_url", "ci_build_repo", "ci_job_jwt*", "ci_*_token", "ci_*_password"};
  }

  Strings steering_variables() const override { return {}; }

  Commented comment(const CommentRequest& request) const override {
    const Event event = this->event().value_or(Event());
    const std::string project = project_of_request(request);
    if (!request.pull_request && !event.pull_request) {
      if (!is_current()) throw Error("outside a pipeline, name a merge request with --pr");
      return {"no comment: this pipeline has no merge request"};
    }
    const Connection connection{.api_url = url_in("CI_API_V4_URL"),
                                .token = token().value_or(""),
                                .url_variable = "CI_API_V4_URL",
                                .token_variable = "GITLAB_TOKEN",
                                .token_header = "PRIVATE-TOKEN: "};
    const Comment comment = comment_for(request, event);
    std::string page = request.repository ? "" : url_in("CI_MERGE_REQUEST_PROJECT_URL");
    if (!page.empty()) page += fmt::format("/-/merge_requests/{}", comment.pull_request);
    return publish_comment(
        connection, notes_thread(project, comment.pull_request, page), comment, request,
        {.changes_url = page.empty() ? "" : page + "/diffs", .run_url = url_in("CI_PIPELINE_URL")});
  }

  std::vector<PipelineFile> pipeline(const PipelineSettings& settings) const override {
    return gitlab_pipeline(settings);
  }

  const ForgeWords& words() const override {
    static const ForgeWords words{
        .name = "gitlab",
        .hosts = {"*gitlab*"},
        .own_files = {".gitlab-ci.yml", ".gitlab/*"},
        .copy_folder = ".gitlab/flopgate-copy",
        .token_variable = "GITLAB_TOKEN",
        .require_the_check =
            "On GitLab, under Settings > Merge requests, tick \"Pipelines must succeed\". The top "
            "of .gitlab/flopgate.yml says which tokens to add.",
        .check_out_the_change = "leave the job's checkout at CI_COMMIT_SHA",
        .allow_pushing = "GITLAB_TOKEN needs the scope write_repository, and the role Developer"};
    return words;
  }
};

}  // namespace

const Forge& gitlab() {
  static const GitLab forge;
  return forge;
}

}  // namespace flopgate
