// server.py, as a scenario sees it.
#pragma once

#include <chrono>
#include <thread>

#include "scenarios/support/project.hpp"

inline const std::string kMockToken = "ghs_1_mock.token-text";
inline const std::string kMockHead(40, 'a');
inline const fs::path kMockFiles = fs::path(SOURCE_TREE) / "tests/scenarios/support/forges";

/// Checks a file of exchanges against the OpenAPI description that FLOPGATE_OPENAPI names.
inline flopgate::Finished check_schemas(const fs::path& exchanges) {
  // The distribution's Python, as that is where apt puts jsonschema.
  return flopgate::run({{"/usr/bin/python3", "-B", kMockFiles / "check_schemas.py",
                         flopgate::environment_value("FLOPGATE_OPENAPI").value(), exchanges}});
}

/// It starts as GitHub, with one open pull request, number 7, and a workflow's token that may
/// write.
class MockForge {
 public:
  MockForge() {
    flopgate::write_file(folder() / "state.json", "{}");
    flopgate::write_file(folder() / "exchanges.jsonl", "");
    set("forge", "github");
    set("token", kMockToken);
    set("login", "github-actions[bot]");
    set("prefix", "");
    set("read_only", false);
    set("comments", Json::arrayValue);
    set("faults", Json::arrayValue);
    set_pull(7, kMockHead);
    for (int waited = 0; !fs::exists(folder() / "port"); ++waited) {
      if (waited == 6000) FAIL("the mock did not start");
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  ~MockForge() {
    if (!flopgate::environment_value("FLOPGATE_OPENAPI") || get("forge") != "github") return;
    const flopgate::Finished checked = check_schemas(folder() / "exchanges.jsonl");
    if (!checked.ok()) FAIL_CHECK(checked.err);
  }

  const fs::path& folder() const { return folder_.path(); }

  std::string url() const {
    return "http://127.0.0.1:" + flopgate::read_file(folder() / "port") + get("prefix").asString();
  }

  Json::Value get(const std::string& key) const { return state()[key]; }

  void set(const std::string& key, const Json::Value& value) const {
    Json::Value changed = state();
    changed[key] = value;
    flopgate::write_file(folder() / "state.json", changed.toStyledString());
  }

  void append(const std::string& key, const Json::Value& value) const {
    Json::Value list = get(key);
    list.append(value);
    set(key, list);
  }

  void add_fault(const std::string& json) const { append("faults", parse_json(json)); }

  /// The repository itself has the id 1.
  void set_pull(int number, const std::string& head, const std::string& owner = "acme",
                int repository_id = 1, const std::string& branch = "change") const {
    Json::Value pulls = get("pulls");
    Json::Value& pull = pulls[std::to_string(number)];
    pull["state"] = "open";
    pull["sha"] = head;
    pull["owner"] = owner;
    pull["repository_id"] = repository_id;
    pull["ref"] = branch;
    set("pulls", pulls);
  }

  Strings bodies() const {
    Strings texts;
    for (const Json::Value& comment : get("comments")) texts.push_back(comment["body"].asString());
    return texts;
  }

  std::string only_body() const {
    const Strings texts = bodies();
    REQUIRE(texts.size() == 1);
    return texts[0];
  }

  /// How many requests of this method have come.
  int requests(const std::string& method) const {
    int count = 0;
    for (const auto& line :
         flopgate::split(flopgate::read_file(folder() / "exchanges.jsonl"), '\n')) {
      count += parse_json(line)["method"] == method ? 1 : 0;
    }
    return count;
  }

 private:
  Json::Value state() const { return parse_json(flopgate::read_file(folder() / "state.json")); }

  TemporaryFolder folder_;
  flopgate::Process server_{{.arguments = {"python3", "-B", kMockFiles / "server.py", folder()}}};
};
