#include "github/event.hpp"

#include <json/json.h>

#include <sstream>

#include "text/commit_id.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

constexpr std::uint64_t kLargestPayload = 64 << 20;  // GitHub sends at most 25 MB

std::string checked_commit(const std::string& id, const std::string& source) {
  if (id.find_first_not_of('0') == std::string::npos) return "";
  if (!is_commit_id(id)) throw Error("{} is no full commit id", source);
  return id;
}

// Fields by their dotted paths.
class EventPayload {
 public:
  explicit EventPayload(std::string_view text) {
    std::istringstream stream{std::string(text)};
    std::string fault;
    if (!Json::parseFromStream(Json::CharReaderBuilder(), stream, &top_, &fault)) {
      throw Error("the event in GITHUB_EVENT_PATH is no JSON: {}", trim(fault));
    }
  }

  const Json::Value& at(const std::string& path) const {
    const Json::Value* value = &top_;
    for (const std::string& key : split(path, '.')) {
      if (value->isArray() && !value->empty()) value = &(*value)[0];
      if (!value->isObject()) return Json::Value::nullSingleton();
      value = &(*value)[key];
    }
    return *value;
  }

  std::string text(const std::string& path) const {
    return at(path).isString() ? at(path).asString() : "";
  }

  std::int64_t number(const std::string& path) const {
    return at(path).isInt64() ? at(path).asInt64() : 0;
  }

  std::string commit(const std::string& path) const {
    return checked_commit(text(path), "the event's " + path);
  }

  std::string branch(const std::string& path) const {
    constexpr std::string_view kHeads = "refs/heads/";
    const std::string name = text(path);
    return name.starts_with(kHeads) ? name.substr(kHeads.size()) : name;
  }

  void require(const std::string& path) const {
    if (at(path).isNull()) throw Error("the event in GITHUB_EVENT_PATH has no {}", path);
  }

 private:
  Json::Value top_;
};

void read_payload(const EventPayload& payload, Event& event) {
  event.default_branch = payload.text("repository.default_branch");
  if (event.ref.empty()) event.ref = payload.text("ref");
  if (event.name == "pull_request" || payload.at("pull_request").isObject()) {
    payload.require("pull_request");
    event.pull_request = {std::max(payload.number("number"), payload.number("pull_request.number")),
                          payload.commit("pull_request.head.sha"),
                          payload.commit("pull_request.base.sha"),
                          payload.text("pull_request.base.ref")};
  } else if (event.name == "push") {
    event.push = {payload.commit("before"), payload.commit("commits.id"),
                  payload.at("forced") == true};
  } else if (event.name == "merge_group") {
    payload.require("merge_group.base_sha");
    event.merge_group = {payload.commit("merge_group.base_sha"),
                         payload.branch("merge_group.base_ref")};
  } else if (event.name == "workflow_run") {
    payload.require("workflow_run");
    event.workflow_run = {payload.number("workflow_run.id"),
                          payload.text("workflow_run.event"),
                          payload.commit("workflow_run.head_sha"),
                          payload.text("workflow_run.head_branch"),
                          payload.text("workflow_run.head_repository.owner.login"),
                          payload.number("workflow_run.head_repository.id")};
  }
}

}  // namespace

Event parse_event(const Environment& variables, std::string_view payload) {
  const auto variable = [&](const std::string& name, const std::string& otherwise = "") {
    const auto found = variables.find("GITHUB_" + name);
    return found == variables.end() || found->second.empty() ? otherwise : found->second;
  };
  const auto url = [&](const std::string& name, const std::string& otherwise) {
    const std::string text = variable(name, otherwise);
    return text.substr(0, text.find_last_not_of('/') + 1);
  };
  Event event{.name = variable("EVENT_NAME"),
              .repository = variable("REPOSITORY"),
              .server_url = url("SERVER_URL", "https://github.com"),
              .api_url = url("API_URL", "https://api.github.com"),
              .run_id = variable("RUN_ID"),
              .commit = checked_commit(variable("SHA"), "GITHUB_SHA"),
              .ref = variable("REF")};
  read_payload(EventPayload(payload), event);
  if (event.pull_request && event.pull_request->base_branch.empty()) {
    event.pull_request->base_branch = variable("BASE_REF");
  }
  return event;
}

std::optional<Event> current_event() {
  if (!environment_value("GITHUB_EVENT_NAME")) return std::nullopt;
  const auto file = environment_value("GITHUB_EVENT_PATH");
  return parse_event(current_environment(), file ? read_file(*file, kLargestPayload) : "{}");
}

}  // namespace flopgate
