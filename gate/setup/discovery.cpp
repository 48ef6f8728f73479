#include <regex>

#include "setup/init.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr int kMostConfigurations = 30;

constexpr const char* kByHand =
    R"(flopgate.toml like this, and run `flopgate init` again for the rest:
  [build]
  commands = ["make my_bench"]
  [[suite]]
  name = "main"
  executable = "my_bench")";

// The folders of the repository's own CMake projects, the outermost first.
Strings cmake_roots(const Workspace& workspace, const Sources& sources) {
  const fs::path repository = workspace.placeholders().at("{repo}");
  std::multimap<std::ptrdiff_t, std::string> by_depth;
  for (const auto& [path, file] : sources.files) {
    if (fs::path(path).filename() != "CMakeLists.txt") continue;
    const fs::path folder = fs::path(path).parent_path();
    if (folder.empty()) {
      by_depth.emplace(0, ".");
    } else if (!is_third_party(repository, folder) &&
               contains(lower_case(try_read_file(workspace.checkout() / path).value_or("")),
                        "cmake_minimum_required")) {
      by_depth.emplace(std::ranges::count(path, '/'), folder);
    }
  }
  Strings roots;
  for (const auto& [depth, folder] : by_depth) roots.push_back(folder);
  return roots;
}

// From its first error on, without the blank lines with which CMake pads it.
std::string cmake_complaint(const Finished& finished) {
  constexpr std::size_t kLinesShown = 14;
  const std::size_t first = finished.err.find("CMake Error");
  Strings lines = split(finished.err.substr(first == std::string::npos ? 0 : first), '\n');
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  lines.resize(std::min(lines.size(), kLinesShown));
  return finished.failure + "\n" + last_lines(join(lines, "\n"), kLinesShown);
}

class Explorer {
 public:
  Explorer(const Workspace& workspace, Strings arguments, Progress& progress)
      : workspace_(workspace),
        arguments_(std::move(arguments)),
        progress_(progress),
        folders_{workspace.placeholders().at("{repo}"), workspace.checkout(),
                 workspace.folder() / "probe"} {
    remove_tree(folders_.build);
  }

  ~Explorer() {
    std::error_code left_for_the_next;
    fs::remove_all(folders_.build, left_for_the_next);
  }
  Explorer(const Explorer&) = delete;
  Explorer& operator=(const Explorer&) = delete;

  std::optional<Discovery> explore(const std::string& root) {
    std::map<Strings, Discovery> seen;
    const auto configure_with = [&](const Strings& switches) -> std::optional<Configured> {
      std::optional<Discovery> found = configure(root, switches);
      if (!found) return std::nullopt;
      const Discovery& kept = seen[switches] = std::move(*found);
      return Configured{kept.draft.suites.size(), find_switches(kept.project)};
    };
    std::optional<Configured> plain = configure_with({});
    if (!plain) return std::nullopt;
    Discovery best = std::move(seen.at(search_switches(std::move(*plain), configure_with)));
    if (best.draft.suites.empty()) return std::nullopt;
    for (const std::string& failure : failures_) {
      best.notes.push_back("there may be more benchmarks, but " + failure);
    }
    if (gave_up_) best.notes.push_back(giving_up());
    return best;
  }

  std::string why_nothing() const {
    Strings lines = {tried_.empty() ? "CMake cannot configure the project"
                                    : "found no program that links " + kLibrary.title};
    if (!failures_.empty()) lines.push_back(failures_.front());
    if (!tried_.empty()) lines.push_back("It tried: " + join(tried_, "; "));
    for (const auto& [target, why] : left_out_) {
      lines.push_back(fmt::format("It left out {}: {}", target, why));
    }
    if (gave_up_) lines.push_back(giving_up());
    return join(lines, "\n");
  }

 private:
  static std::string giving_up() {
    return fmt::format("it stopped looking at the limit of {} configurations", kMostConfigurations);
  }

  std::optional<Discovery> configure(const std::string& root, const Strings& switches) {
    // What the user has set stays so.
    const auto is_set = [&](const std::string& one) {
      const std::string name = one.substr(2, one.find('=') - 2);
      return std::ranges::any_of(arguments_, [&](const std::string& given) {
        return any_glob_matches({"-D" + name + "=*", "-D" + name + ":*", name + "=*"}, given);
      });
    };
    if (std::ranges::any_of(switches, is_set)) return std::nullopt;
    gave_up_ = ++configurations_ > kMostConfigurations;
    if (gave_up_) return std::nullopt;

    Draft draft{.source_folder = root, .cmake_arguments = arguments_};
    draft.cmake_arguments.insert(draft.cmake_arguments.end(), switches.begin(), switches.end());
    const std::string attempt =
        "cmake -S " + root + (switches.empty() ? "" : " ") + join(switches, " ");
    progress_.stage("looking for benchmarks: " + attempt);
    const Finished finished = run_cmake(draft);
    if (!finished.ok()) {
      failures_.push_back(attempt + " " + cmake_complaint(finished));
      return std::nullopt;
    }
    tried_.push_back(attempt);
    return describe(std::move(draft));
  }

  // With no cache, as in a check; but in one folder, so that nothing is downloaded twice.
  Finished run_cmake(const Draft& draft) const {
    fs::remove(folders_.build / "CMakeCache.txt");
    request_description(folders_.build);
    Placeholders places = workspace_.placeholders();
    places["{build}"] = folders_.build;
    return run({.arguments = {"sh", "-ec", expand_in_shell(draft.configure_command(), places)},
                .folder = folders_.checkout,
                .environment = workspace_.environment({}),
                .time_limit = BuildConfig().timeout_seconds});
  }

  Discovery describe(Draft draft) {
    CMakeProject project = read_description(folders_.build);
    const BenchmarkTargets targets = find_benchmark_targets(project, folders_);
    for (const BenchmarkTarget& target : targets.own) draft.suites.push_back({target});
    for (const std::string& name : targets.of_dependencies) {
      draft.left_out[name] = "it belongs to a dependency";
    }
    for (const std::string& name : targets.built_elsewhere) {
      draft.left_out[name] = "it is built outside the build folder and the checkout";
    }
    left_out_.insert(draft.left_out.begin(), draft.left_out.end());
    // The executables' paths then depend on the generator, which the environment may have chosen.
    draft.is_multi_config = project.is_multi_config;
    if (project.is_multi_config) draft.cmake_arguments.push_back("-G" + project.generator);
    return {std::move(draft), std::move(project), targets.builds_the_library};
  }

  const Workspace& workspace_;
  Strings arguments_;
  Progress& progress_;
  ProjectFolders folders_;
  int configurations_ = 0;
  bool gave_up_ = false;
  Strings tried_;
  Strings failures_;
  std::map<std::string, std::string> left_out_;
};

bool names_a_library(const std::string& name, const CMakeVariable& variable) {
  if (!variable.value.starts_with('/') || name.starts_with("OpenMP_")) return false;
  return variable.help.starts_with("The directory containing a CMake configuration file") ||
         (variable.type == "FILEPATH" && any_glob_matches({"*.so", "*.a"}, variable.value)) ||
         (variable.type == "PATH" && glob_matches("/usr/include/?*", variable.value));
}

// Besides the harness's.
std::set<std::string> libraries_found(const CMakeProject& project, const fs::path& own_folder) {
  std::set<std::string> paths;
  for (const auto& [name, variable] : project.cache) {
    if (!names_a_library(name, variable)) continue;
    // dpkg knows /usr/lib, and not the link /lib to it.
    const fs::path found = variable.value;
    const std::string path = fs::weakly_canonical(found.parent_path()) / found.filename();
    if (!path.starts_with(own_folder.native() + "/") && !any_glob_matches(kLibrary.paths, path)) {
      paths.insert(path);
    }
  }
  return paths;
}

// By path, for those that exactly one package owns.
std::map<std::string, std::string> owners_of(const std::set<std::string>& paths) {
  if (paths.empty()) return {};
  Command query{.arguments = {"dpkg-query", "--search"}, .time_limit = 60};
  query.arguments.insert(query.arguments.end(), paths.begin(), paths.end());
  std::map<std::string, std::string> owners;
  for (const std::string& line : split(run(query).out, '\n')) {
    const std::size_t end = line.find(": ");
    if (end != std::string::npos && line.find(' ') == end + 1) {
      owners[line.substr(end + 2)] = line.substr(0, line.find(':'));
    }
  }
  return owners;
}

}  // namespace

Discovery discover(const Workspace& workspace, const Sources& sources, const Strings& arguments,
                   Progress& progress) {
  const Strings roots = cmake_roots(workspace, sources);
  if (roots.empty()) {
    throw Error(
        "found no CMakeLists.txt, and CMake is the one build system that init reads.\n"
        "Write a {}",
        kByHand);
  }
  if (!find_program("cmake", workspace.environment({}))) {
    throw Error("this is a CMake project, and cmake is not on the PATH; install it");
  }
  Explorer explorer(workspace, arguments, progress);
  for (const std::string& root : roots) {
    if (std::optional<Discovery> found = explorer.explore(root)) return std::move(*found);
  }
  throw Error(
      "{}\nInstall what the project needs ({} is {}), or give CMake "
      "its arguments: flopgate init -- -DNAME=ON\nOr write a {}",
      explorer.why_nothing(), kLibrary.title, kLibrary.package, kByHand);
}

RunnerPackages runner_packages(const Discovery& discovery, const fs::path& own_folder) {
  static const std::regex boost_version(R"(^(libboost[a-z-]*)[0-9.]+-dev$)");
  static const std::regex any_version(R"([0-9]\.[1-9]|-[0-9]+-)");
  std::set<std::string> names;
  if (!discovery.builds_the_library) names.insert(kLibrary.package);
  RunnerPackages packages;
  const std::set<std::string> paths = libraries_found(discovery.project, own_folder);
  std::map<std::string, std::string> owners = owners_of(paths);
  for (const std::string& path : paths) {
    const std::string name = std::regex_replace(owners[path], boost_version, "$1-dev");
    if (any_glob_matches({"libc6-dev", "libgcc-*", "libstdc++-*"}, name)) continue;
    // A runner's distribution has other versions, and apt stops at a name that it lacks.
    if (name.empty() || std::regex_search(name, any_version)) {
      packages.unknown.push_back(path);
    } else {
      names.insert(name);
    }
  }
  packages.names.assign(names.begin(), names.end());
  return packages;
}

}  // namespace flopgate
