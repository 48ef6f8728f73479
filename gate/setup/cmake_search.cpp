// Configures a CMake project in several ways, to bring out its benchmarks.
#include "setup/init.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr int kMostConfigurations = 30;

// The folders of the repository's own CMake projects, the outermost first.
Strings cmake_roots(const Search& search) {
  Strings roots;
  for (const std::string& path : search.files_named({"CMakeLists.txt"})) {
    const fs::path folder = fs::path(path).parent_path();
    if (folder.empty() || contains(lower_case(search.text_of(path)), "cmake_minimum_required"))
      roots.push_back(folder.empty() ? "." : folder);
  }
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
                                    : "found no program with benchmarks of a known library"};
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

    Draft draft{.first_commands = {"cmake -S " + shell_word(root) +
                                   " -B {build} -DCMAKE_BUILD_TYPE=Release" +
                                   shell_arguments(arguments_) + shell_arguments(switches)},
                .build_command = "cmake --build {build} --target {targets}"};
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
    return run({.arguments = {"sh", "-ec", expand_in_shell(draft.first_commands[0], places)},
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
    if (project.is_multi_config) {
      draft.first_commands[0] += shell_arguments({"-G" + project.generator});
      draft.build_command = "cmake --build {build} --config Release --target {targets}";
    }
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

}  // namespace

std::optional<Discovery> discover_cmake(const Search& search) {
  const Strings roots = cmake_roots(search);
  if (roots.empty()) return std::nullopt;
  if (!find_program("cmake", search.workspace.environment({}))) {
    throw Error("this is a CMake project, and cmake is not on the PATH; install it");
  }
  Explorer explorer(search.workspace, search.options.arguments, search.progress);
  for (const std::string& root : roots) {
    if (std::optional<Discovery> found = explorer.explore(root)) return found;
  }
  throw Error(
      "{}\nInstall what the project needs ({} is {}), or give CMake its arguments: flopgate init "
      "-- -DNAME=ON",
      explorer.why_nothing(), kLibrary.title, kLibrary.package);
}

}  // namespace flopgate
