#include "setup/cmake_project.hpp"

#include "text/json.hpp"

namespace flopgate {
namespace {

constexpr const char* kFileApi = ".cmake/api/v1";

JsonDocument read_reply(const fs::path& file) {
  try {
    return JsonDocument(read_file(file));
  } catch (const Error& error) {
    throw Error("CMake's reply {}: {}", file.string(), error.what());
  }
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

fs::path path_from(const JsonField& top, const JsonField& path) {
  const fs::path whole = (fs::path(top.text()) / path.text()).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

std::vector<CMakeTarget> read_targets(const fs::path& replies, const JsonField& model) {
  JsonField configuration = model["configurations"].items().at(0);
  for (const JsonField& other : model["configurations"].items()) {
    if (other["name"].text() == "Release") configuration = other;
  }
  std::map<std::string, std::string> names;
  for (const JsonField& entry : configuration["targets"].items()) {
    names[entry["id"].text()] = entry["name"].text();
  }

  const JsonField top = model["paths"];
  std::vector<CMakeTarget> targets;
  for (const JsonField& entry : configuration["targets"].items()) {
    const JsonDocument reply_file = read_reply(replies / entry["jsonFile"].text());
    const JsonField reply = reply_file.top();
    if (reply["type"].text() == "UTILITY") continue;
    CMakeTarget target{.name = reply["name"].text(),
                       .is_executable = reply["type"].text() == "EXECUTABLE",
                       .folder = path_from(top["source"], reply["paths"]["source"]),
                       .artifact = path_from(top["build"], reply.at("artifacts.path"))};
    for (const JsonField& source : reply["sources"].items()) {
      target.sources.push_back(path_from(top["source"], source["path"]));
    }
    for (const JsonField& argument : reply["link"]["commandFragments"].items()) {
      target.link_arguments.push_back(argument["fragment"].text());
    }
    for (const JsonField& dependency : reply["dependencies"].items()) {
      target.dependencies.push_back(names[dependency["id"].text()]);
    }
    targets.push_back(std::move(target));
  }
  return targets;
}

CMakeVariable read_variable(const JsonField& entry) {
  CMakeVariable variable{entry["type"].text(), entry["value"].text()};
  for (const JsonField& property : entry["properties"].items()) {
    if (property["name"].text() == "HELPSTRING") variable.help = property["value"].text();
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
  const JsonDocument index_file = read_reply(latest_index(replies));
  const JsonField index = index_file.top();
  const auto reply_of = [&](const char* kind) {
    return read_reply(replies / index["reply"][kind]["jsonFile"].text());
  };
  const JsonField generator = index["cmake"]["generator"];
  CMakeProject project{.targets = read_targets(replies, reply_of("codemodel-v2").top()),
                       .generator = generator["name"].text(),
                       .is_multi_config = generator["multiConfig"].flag()};
  const JsonDocument cache_file = reply_of("cache-v2");
  for (const JsonField& entry : cache_file.top()["entries"].items()) {
    project.cache[entry["name"].text()] = read_variable(entry);
  }
  const JsonDocument files_file = reply_of("cmakeFiles-v1");
  const JsonField files = files_file.top();
  for (const JsonField& input : files["inputs"].items()) {
    if (input["isExternal"].flag() || input["isGenerated"].flag()) continue;
    project.scripts.push_back(path_from(files["paths"]["source"], input["path"]));
  }
  return project;
}

}  // namespace flopgate
