#include "setup/cmake_project.hpp"

#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr const char* kFileApi = ".cmake/api/v1";

JsonDocument read_reply(const fs::path& file) {
  return in_context("CMake's reply " + file.string(),
                    [&] { return JsonDocument(read_file(file)); });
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

std::optional<fs::path> path_below(const fs::path& folder, const fs::path& path) {
  fs::path relative = path.lexically_relative(folder);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative;
}

// The root of the harness's sources, if this target compiles them, under whatever name.
std::optional<fs::path> library_sources_in(const CMakeTarget& target) {
  for (const fs::path& source : target.sources) {
    if (source.filename() == kLibrary.source) return source.parent_path().parent_path();
  }
  return std::nullopt;
}

bool links_the_library(const CMakeTarget& target) {
  return std::ranges::any_of(target.link_arguments, [](const std::string& argument) {
    return any_glob_matches(kLibrary.paths, argument);
  });
}

// A shared library keeps what it links out of its users' link commands, so this follows libraries.
std::map<std::string, const CMakeTarget*> executables_with_the_library(
    const std::vector<CMakeTarget>& targets) {
  std::map<std::string, std::vector<const CMakeTarget*>> users;
  std::vector<const CMakeTarget*> pending;
  for (const CMakeTarget& target : targets) {
    for (const std::string& name : target.dependencies) users[name].push_back(&target);
    if (links_the_library(target) || library_sources_in(target)) pending.push_back(&target);
  }
  std::map<std::string, const CMakeTarget*> executables;
  while (!pending.empty()) {
    const CMakeTarget* target = pending.back();
    pending.pop_back();
    if (target->is_executable) {
      executables[target->name] = target;
    } else if (const auto next = users.extract(target->name)) {
      pending.insert(pending.end(), next.mapped().begin(), next.mapped().end());
    }
  }
  return executables;
}

}  // namespace

std::optional<std::string> spell_executable(const fs::path& file, const fs::path& build,
                                            const fs::path& checkout) {
  const auto literal = [](const fs::path& path) {
    return replace_all(glob_escape(path.string()), "[", "\\[");
  };
  if (const auto path = path_below(build, file)) return "{build}/" + literal(*path);
  if (const auto path = path_below(checkout, file)) return literal(*path);
  return std::nullopt;
}

std::optional<std::string> harness_in(const std::vector<fs::path>& sources) {
  for (const fs::path& source : sources) {
    const std::string text = try_read_file(source).value_or("");
    for (const Harness* harness : harnesses()) {
      if (any_glob_matches(harness->library().texts, text))
        return std::string(harness == harnesses().front() ? "" : harness->name());
    }
  }
  return std::nullopt;
}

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

bool is_third_party(const fs::path& repository, const fs::path& folder) {
  static const Strings names = {"third?party", "thirdparty", "3rd*party", "vendor", "external",
                                "externals",   "extern",     "deps",      "_deps"};
  fs::path walked = repository;
  for (const fs::path& part : folder) {
    if (part == ".") continue;
    walked /= part;
    if (any_glob_matches(names, lower_case(part.string())) || fs::exists(walked / ".git")) {
      return true;
    }
  }
  return false;
}

BenchmarkTargets find_benchmark_targets(const CMakeProject& project,
                                        const ProjectFolders& folders) {
  std::set<fs::path> libraries;
  for (const CMakeTarget& target : project.targets) {
    if (const auto root = library_sources_in(target)) libraries.insert(*root);
  }
  BenchmarkTargets found{.builds_the_library = !libraries.empty()};
  // Its own tests are no benchmarks of the project, unless it is the project.
  std::erase_if(libraries, [&](auto& root) { return path_below(root, folders.checkout); });

  const auto linked = executables_with_the_library(project.targets);
  std::map<std::string, std::pair<const CMakeTarget*, std::string>> candidates;
  for (const CMakeTarget& target : project.targets) {
    if (!target.is_executable) continue;
    // A library of headers leaves no trace in the link.
    const std::string harness = harness_in(target.sources).value_or("");
    if (!harness.empty() || linked.contains(target.name))
      candidates[target.name] = {&target, harness};
  }
  for (const auto& entry : candidates) {
    const CMakeTarget& target = *entry.second.first;
    if (std::ranges::any_of(
            libraries, [&](auto& root) { return path_below(root, target.folder).has_value(); })) {
      continue;
    }
    const auto folder = path_below(folders.checkout, target.folder);
    if (!folder || is_third_party(folders.repository, *folder)) {
      found.of_dependencies.push_back(target.name);
    } else if (const auto executable =
                   spell_executable(target.artifact, folders.build, folders.checkout)) {
      found.own.push_back({target.name, *executable, entry.second.second});
    } else {
      found.built_elsewhere.push_back(target.name);
    }
  }
  return found;
}

}  // namespace flopgate
