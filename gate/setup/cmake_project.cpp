#include "setup/cmake_project.hpp"

#include <json/json.h>

#include <algorithm>
#include <sstream>

#include "text/error.hpp"

namespace flopgate {
namespace {

constexpr const char* kFileApi = ".cmake/api/v1";

Json::Value read_reply(const fs::path& file) {
  std::istringstream stream(read_file(file));
  Json::Value reply;
  std::string fault;
  if (!Json::parseFromStream(Json::CharReaderBuilder(), stream, &reply, &fault)) {
    throw Error("CMake's reply {} is no JSON: {}", file.string(), trim(fault));
  }
  return reply;
}

fs::path latest_index(const fs::path& replies) {
  fs::path latest;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(replies, absent)) {
    if (file.filename().native().starts_with("index-")) latest = std::max(latest, file);
  }
  if (latest.empty()) throw Error("CMake did not describe the project; that needs CMake 3.15");
  return latest;
}

fs::path path_from(const Json::Value& top, const Json::Value& path) {
  const fs::path whole = (fs::path(top.asString()) / path.asString()).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

std::vector<CMakeTarget> read_targets(const fs::path& replies, const Json::Value& model) {
  const Json::Value* configuration = &model["configurations"][0];
  for (const Json::Value& other : model["configurations"]) {
    if (other["name"] == "Release") configuration = &other;
  }
  std::map<std::string, std::string> names;
  for (const Json::Value& entry : (*configuration)["targets"]) {
    names[entry["id"].asString()] = entry["name"].asString();
  }

  const Json::Value& top = model["paths"];
  std::vector<CMakeTarget> targets;
  for (const Json::Value& entry : (*configuration)["targets"]) {
    const Json::Value reply = read_reply(replies / entry["jsonFile"].asString());
    if (reply["type"] == "UTILITY") continue;
    CMakeTarget target{.name = reply["name"].asString(),
                       .is_executable = reply["type"] == "EXECUTABLE",
                       .folder = path_from(top["source"], reply["paths"]["source"]),
                       .artifact = path_from(top["build"], reply["artifacts"][0]["path"])};
    for (const Json::Value& source : reply["sources"]) {
      target.sources.push_back(path_from(top["source"], source["path"]));
    }
    for (const Json::Value& argument : reply["link"]["commandFragments"]) {
      target.link_arguments.push_back(argument["fragment"].asString());
    }
    for (const Json::Value& dependency : reply["dependencies"]) {
      target.dependencies.push_back(names[dependency["id"].asString()]);
    }
    targets.push_back(std::move(target));
  }
  return targets;
}

CMakeVariable read_variable(const Json::Value& entry) {
  CMakeVariable variable{entry["type"].asString(), entry["value"].asString()};
  for (const Json::Value& property : entry["properties"]) {
    if (property["name"] == "HELPSTRING") variable.help = property["value"].asString();
  }
  return variable;
}

}  // namespace

void request_description(const fs::path& build_folder) {
  remove_tree(build_folder / kFileApi);
  for (const char* kind : {"codemodel-v2", "cache-v2", "cmakeFiles-v1"}) {
    write_file(build_folder / kFileApi / "query" / kind, "");
  }
}

CMakeProject read_description(const fs::path& build_folder) {
  const fs::path replies = build_folder / kFileApi / "reply";
  const Json::Value index = read_reply(latest_index(replies));
  const auto reply_of = [&](const char* kind) {
    return read_reply(replies / index["reply"][kind]["jsonFile"].asString());
  };
  const Json::Value& generator = index["cmake"]["generator"];
  CMakeProject project{.targets = read_targets(replies, reply_of("codemodel-v2")),
                       .generator = generator["name"].asString(),
                       .is_multi_config = generator["multiConfig"].asBool()};
  const Json::Value cache = reply_of("cache-v2");
  for (const Json::Value& entry : cache["entries"]) {
    project.cache[entry["name"].asString()] = read_variable(entry);
  }
  const Json::Value files = reply_of("cmakeFiles-v1");
  for (const Json::Value& input : files["inputs"]) {
    if (input["isExternal"].asBool() || input["isGenerated"].asBool()) continue;
    project.scripts.push_back(path_from(files["paths"]["source"], input["path"]));
  }
  return project;
}

}  // namespace flopgate
