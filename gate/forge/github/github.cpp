#include "forge/github/github.hpp"

#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr std::uint64_t kLargestPayload = 64 << 20;  // GitHub sends at most 25 MB

std::string checked_commit(const std::string& id, const std::string& source) {
  if (id.find_first_not_of('0') == std::string::npos) return "";
  if (!is_commit_id(id)) throw Error("{} is no full commit id", source);
  return id;
}

JsonDocument read_payload(const std::string& event_name) {
  const auto file = event_name.empty() ? std::nullopt : environment_value("GITHUB_EVENT_PATH");
  const std::string text = file ? read_file(*file, kLargestPayload) : "{}";
  return in_context("the event in GITHUB_EVENT_PATH is no JSON",
                    [&] { return JsonDocument(text); });
}

void add_payload(const JsonField& payload, GitHubEvent& event) {
  const auto commit = [&](const std::string& path) {
    return checked_commit(payload.text_at(path), "the event's " + path);
  };
  const auto require = [&](const char* path) {
    if (!payload.at(path).is_present())
      throw Error("the event in GITHUB_EVENT_PATH has no {}", path);
  };
  event.default_branch = payload.text_at("repository.default_branch");
  if (event.ref.empty()) event.ref = payload.text_at("ref");
  if (event.name == "pull_request" || payload.at("pull_request").is_present()) {
    require("pull_request");
    event.pull_request = {
        std::max(payload.number_at("number"), payload.number_at("pull_request.number")),
        commit("pull_request.head.sha"), commit("pull_request.base.sha"),
        payload.text_at("pull_request.base.ref")};
  } else if (event.name == "push") {
    event.push = {commit("before"), commit("commits.id"), payload.at("forced").flag()};
  } else if (event.name == "merge_group") {
    require("merge_group.base_sha");
    constexpr std::string_view kHeads = "refs/heads/";
    const std::string branch = payload.text_at("merge_group.base_ref");
    event.merge_group = {commit("merge_group.base_sha"),
                         branch.substr(branch.starts_with(kHeads) ? kHeads.size() : 0)};
  } else if (event.name == "workflow_run") {
    require("workflow_run");
    const JsonField run = payload.at("workflow_run");
    event.workflow_run = {run.number_at("id"),
                          run.text_at("event"),
                          commit("workflow_run.head_sha"),
                          run.text_at("head_branch"),
                          run.text_at("head_repository.owner.login"),
                          run.number_at("head_repository.id")};
  }
}

// From this process's variables and its event's payload. Throws Error, naming the field, for a
// payload that is damaged or lacks what its event needs.
GitHubEvent read_github_event() {
  const auto variable = [](const std::string& name, const char* otherwise = "") {
    return environment_value("GITHUB_" + name).value_or(otherwise);
  };
  const auto url = [&](const std::string& name, const char* otherwise) {
    const std::string text = variable(name, otherwise);
    return text.substr(0, text.find_last_not_of('/') + 1);
  };
  GitHubEvent event;
  event.name = variable("EVENT_NAME");
  event.repository = variable("REPOSITORY");
  event.server_url = url("SERVER_URL", "https://github.com");
  event.api_url = url("API_URL", "https://api.github.com");
  event.run_id = variable("RUN_ID");
  event.commit = checked_commit(variable("SHA"), "GITHUB_SHA");
  event.ref = variable("REF");
  add_payload(read_payload(event.name).top(), event);
  if (event.pull_request && event.pull_request->base_branch.empty()) {
    event.pull_request->base_branch = variable("BASE_REF");
  }
  if (event.name == "pull_request_target") {
    event.refusal =
        "pull_request_target checks out the default branch, so nothing of the pull request would "
        "be checked; run on pull_request";
  }
  return event;
}

// Fills in the pull request, its head and the run. Returns why there is none to comment on, if so.
std::optional<std::string> aim_comment(Comment& comment, const CommentRequest& request,
                                       const GitHubEvent& event, const Connection& connection) {
  if (const auto& run = event.workflow_run) {
    if (run->event != "pull_request") return "the run was not for a pull request";
    const auto number =
        pull_request_of_run(connection, comment.repository, *run, request.pull_request);
    if (!number) return "no open pull request is at the commit that the run judged";
    comment.pull_request = *number;
    comment.commit = run->head_commit;
    comment.run = run->id;
    return std::nullopt;
  }
  if (!request.pull_request && !event.pull_request) {
    if (event.name.empty()) throw Error("outside a GitHub workflow, name a pull request with --pr");
    return fmt::format("a {} event has no pull request", event.name);
  }
  if (event.pull_request) {
    comment.pull_request = event.pull_request->number;
    comment.commit = event.pull_request->head_commit;
  }
  comment.pull_request = request.pull_request.value_or(comment.pull_request);
  comment.commit = request.commit.value_or(comment.commit);
  if (comment.commit.empty()) throw Error("the report names no commit; give one with --commit");
  comment.run = std::strtoll(event.run_id.c_str(), nullptr, 10);
  return std::nullopt;
}

std::string comment_footer(const Comment& comment, const CommentRequest& request,
                           const GitHubEvent& event) {
  std::string footer = fmt::format("For commit {}", comment.commit);
  if (comment.key != Comment().key) footer = fmt::format("`{}` · {}", comment.key, footer);
  if (!request.base_commit.empty()) footer += " against " + request.base_commit;
  if (request.accepts && !event.server_url.empty()) {
    footer += fmt::format(" · [what it accepts]({}/{}/pull/{}/files?file-filters%5B%5D=.toml)",
                          event.server_url, comment.repository, comment.pull_request);
  }
  if (comment.run != 0 && !event.repository.empty()) {
    footer += fmt::format(" · [the run and its full report]({}/{}/actions/runs/{})",
                          event.server_url, event.repository, comment.run);
  }
  if (event.workflow_run) footer += " · as reported by the pull request's own run";
  return fmt::format("\n<sub>{}</sub>\n", footer);
}

Commented in_words(const Delivery& delivery) {
  if (delivery.outcome == Delivery::Outcome::kForbidden) {
    return {.warning = "the token may not comment (" + delivery.detail +
                       "). A fork's never may, so the workflow for forks does it; any other needs "
                       "the permission pull-requests: write"};
  }
  const Strings openings = {"created ", "updated ", "up to date: ", "no comment: "};
  return {openings.at(static_cast<std::size_t>(delivery.outcome)) + delivery.detail,
          delivery.warning};
}

class GitHub : public Forge {
 public:
  std::optional<Event> event() const override {
    if (!is_current()) return std::nullopt;
    const GitHubEvent whole = read_github_event();
    return static_cast<const Event&>(whole);
  }

  bool is_current() const override { return environment_value("GITHUB_EVENT_NAME").has_value(); }

  std::optional<std::string> token() const override {
    for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN"}) {
      if (const auto value = environment_value(name)) return std::string(trim(*value));
    }
    return std::nullopt;
  }

  std::string git_login(const std::string& token) const override {
    return "x-access-token:" + token;
  }

  Strings secret_variables() const override { return {"actions_*"}; }

  Strings steering_variables() const override {
    if (!environment_value("GITHUB_ACTIONS")) return {};
    return {"input_*",     "github_env",   "github_output",
            "github_path", "github_state", "github_step_summary"};
  }

  Commented comment(const CommentRequest& request) const override {
    const GitHubEvent event = read_github_event();
    if (!request.repository && event.repository.empty()) {
      throw Error("outside a GitHub workflow, name the repository with --repo OWNER/NAME");
    }
    const Connection connection{event.api_url, token().value_or("")};
    Comment comment{.repository = parse_repository(request.repository.value_or(event.repository)),
                    .key = request.key.value_or(Comment().key),
                    .author = request.author.value_or(""),
                    .commit = request.report_commit};
    if (const auto reason = aim_comment(comment, request, event, connection))
      return {"no comment: " + *reason};
    comment.markdown = request.markdown + comment_footer(comment, request, event);
    return in_words(deliver_comment(connection, comment));
  }

  std::string parse_repository(const std::string& text) const override {
    if (!is_plain(text, "-_./") || !glob_matches("?*/?*", text) ||
        std::ranges::count(text, '/') != 1 || any_glob_matches({".*", "*/.", "*/.."}, text)) {
      throw Error("'{}' is no repository; write OWNER/NAME", text);
    }
    return text;
  }

  std::string parse_action(const std::string& text) const override {
    std::string action(trim(text));
    if (!is_plain(action, "-_./@+") || !any_glob_matches({"./*", "?*/?*@?*"}, action)) {
      throw Error("'{}' names no action; write OWNER/REPOSITORY@REF, or ./FOLDER", action);
    }
    return action;
  }

  std::vector<PipelineFile> pipeline(const PipelineSettings& settings) const override {
    return workflow_files(settings);
  }

  const ForgeWords& words() const override {
    static constexpr ForgeWords kWords{
        .unknown_action = kUnknownAction,
        .name_the_action =
            "the workflows do not name the Action yet: in .github/workflows, replace "
            "OWNER/flopgate@REF with the repository that holds flopgate, and a tag or commit of it",
        .require_the_check =
            "On GitHub, under Settings > Rules, require the status check \"flopgate\".",
        .check_out_the_change = "give actions/checkout no ref",
        .check_out_without_credentials = "check out with persist-credentials: false",
        .token_variable = "GITHUB_TOKEN",
        .allow_pushing = "in a workflow, pushing needs 'contents: write'",
        .comment_variables = "It reads GITHUB_TOKEN, and GITHUB_API_URL for an Enterprise Server.",
        .own_files = ".github/*"};
    return kWords;
  }
};

}  // namespace

const Forge& github() {
  static const GitHub forge;
  return forge;
}

}  // namespace flopgate
