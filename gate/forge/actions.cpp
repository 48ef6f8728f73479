#include "forge/actions.hpp"

#include "os/environment.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr std::uint64_t kLargestPayload = 64 << 20;  // GitHub sends at most 25 MB

JsonDocument read_payload(const std::string& event_name) {
  const auto file = event_name.empty() ? std::nullopt : environment_value("GITHUB_EVENT_PATH");
  const std::string text = file ? read_file(*file, kLargestPayload) : "{}";
  return in_context("the event in GITHUB_EVENT_PATH is no JSON",
                    [&] { return JsonDocument(text); });
}

void add_payload(const JsonField& payload, ActionsEvent& event) {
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

}  // namespace

ActionsEvent read_actions_event() {
  const auto variable = [](const std::string& name) {
    return environment_value("GITHUB_" + name).value_or("");
  };
  ActionsEvent event;
  event.name = variable("EVENT_NAME");
  event.repository = variable("REPOSITORY");
  event.server_url = url_in("GITHUB_SERVER_URL");
  event.run = std::strtoll(variable("RUN_ID").c_str(), nullptr, 10);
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

Strings actions_steering_variables() {
  if (!environment_value("GITHUB_ACTIONS")) return {};
  Strings names = {"input_*"};
  for (const char* prefix : {"github_", "gitea_", "forgejo_"}) {
    for (const char* file : {"env", "output", "path", "state", "step_summary"}) {
      names.push_back(std::string(prefix) + file);
    }
  }
  return names;
}

std::string repository_of(const CommentRequest& request, const Event& event) {
  if (!request.repository && event.repository.empty()) {
    throw Error("outside a workflow, name the repository with --repo OWNER/NAME");
  }
  std::string text = request.repository.value_or(event.repository);
  if (!is_plain(text, "-_./") || !glob_matches("?*/?*", text) ||
      std::ranges::count(text, '/') != 1 || any_glob_matches({".*", "*/.", "*/.."}, text)) {
    throw Error("'{}' is no repository; write OWNER/NAME", text);
  }
  return text;
}

std::optional<std::string> why_no_pull_request(const CommentRequest& request,
                                               const ActionsEvent& event) {
  if (request.pull_request || event.pull_request) return std::nullopt;
  if (event.name.empty()) throw Error("outside a workflow, name a pull request with --pr");
  return fmt::format("a {} event has no pull request", event.name);
}

Thread issue_thread(const std::string& repository, std::int64_t pull_request) {
  return {.pull_request = fmt::format("/repos/{}/pulls/{}", repository, pull_request),
          .head_field = "head.sha",
          .comments = fmt::format("/repos/{}/issues/{}/comments", repository, pull_request),
          .list_query = "?per_page=100",
          .comment = fmt::format("/repos/{}/issues/comments", repository),
          .update_method = "PATCH",
          .author_field = "user",
          .login_field = "login"};
}

std::string branch_filter(std::string_view branch) {
  std::string filter = "'";
  for (const char c : branch) {
    if (c == '+' || c == '!' || c == ']') filter += '\\';
    if (c == '\'') filter += '\'';
    filter += c;
  }
  return filter + "'";
}

}  // namespace flopgate
