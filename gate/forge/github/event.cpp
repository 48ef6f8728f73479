// What a workflow says of its run: its variables, and the payload of its event.
#include <algorithm>

#include "forge/github/github.hpp"
#include "text/error.hpp"
#include "text/json.hpp"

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
  try {
    return JsonDocument(text);
  } catch (const Error& error) {
    throw Error("the event in GITHUB_EVENT_PATH is no JSON: {}", error.what());
  }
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

}  // namespace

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

}  // namespace flopgate
