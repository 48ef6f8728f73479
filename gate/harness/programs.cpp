// Finds the programs that a build left, and asks each for its benchmarks.
#include <glob.h>
#include <wordexp.h>

#include <set>

#include "harness/harness.hpp"
#include "os/machine.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

std::vector<fs::path> programs_matching(const Workspace& workspace, const std::string& pattern) {
  Placeholders literal = workspace.placeholders();
  for (auto& [name, path] : literal) path = replace_all(glob_escape(path), "[", "\\[");
  glob_t found{};
  glob((fs::path(literal.at("{source}")) / expand_plain(pattern, literal)).c_str(), 0, nullptr,
       &found);
  std::vector<fs::path> programs(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(programs, [](const fs::path& path) {
    return !is_program(path) || any_glob_matches({"*.so", "*.so.*"}, path.filename().string());
  });
  return programs;
}

std::string executable_name(const Workspace& workspace, const fs::path& path) {
  for (const fs::path& home : {workspace.build_folder(), workspace.checkout()}) {
    const fs::path below = path.lexically_normal().lexically_relative(home);
    if (!below.empty() && *below.begin() != "..") return below.string();
  }
  return path.lexically_normal().string();
}

// The words of a command that needs no shell: the program is then the process that is watched.
std::optional<Strings> plain_words(const std::string& command) {
  wordexp_t found{};
  if (command.find_first_of("$`*?[~#") != std::string::npos ||
      wordexp(command.c_str(), &found, WRDE_NOCMD) != 0)
    return std::nullopt;
  Strings words(found.we_wordv, found.we_wordv + found.we_wordc);
  wordfree(&found);
  if (words.empty() || contains(words[0], "=")) return std::nullopt;
  return words;
}

Strings words_of(const std::string& command, const Placeholders& values, const fs::path& folder,
                 bool takes_arguments) {
  // Braces are special to wordexp, and the values are to stay whole words.
  std::string hidden = command;
  Placeholders stand_ins;
  for (const auto& [name, value] : values) {
    const std::string mark = fmt::format("\x01{}\x01", stand_ins.size());
    hidden = replace_all(hidden, name, mark);
    stand_ins[mark] = value;
  }
  std::optional<Strings> words = plain_words(hidden);
  if (!words) {
    // With pipefail, so that a program that fails is not hidden by a filter behind it.
    return {"bash",
            "-eo",
            "pipefail",
            "-c",
            expand_in_shell(command, values) + (takes_arguments ? " \"$@\"" : ""),
            "bash"};
  }
  for (std::string& word : *words) word = expand_plain(word, stand_ins);
  if (contains(words->front(), "/")) words->front() = (folder / words->front()).lexically_normal();
  return *words;
}

// An inherited search path would come before the program's own, and may lead to another build of
// its libraries: an installed one, or the working tree's.
void prefer_own_libraries(Command& command, const Workspace& workspace) {
  Command without = command;
  without.environment.erase("LD_LIBRARY_PATH");
  const std::string own = fs::canonical(workspace.folder()).native() + "/";
  Strings folders;
  for (const fs::path library : libraries_of(without)) {
    if (fs::weakly_canonical(library).native().starts_with(own))
      folders.push_back(library.parent_path());
  }
  folders.push_back(command.environment.at("LD_LIBRARY_PATH"));
  command.environment["LD_LIBRARY_PATH"] = join(folders, ":");
}

Command command_of(Strings words, const Suite& suite, const Workspace& workspace) {
  Command command{.arguments = std::move(words),
                  .folder = workspace.checkout(),
                  .environment = workspace.environment(suite.env),
                  .time_limit = suite.timeout_seconds};
  for (const std::string& argument : suite.args)
    command.arguments.push_back(expand_plain(argument, workspace.placeholders()));
  command.environment["LC_ALL"] = "C";
  const auto search_path = command.environment.find("LD_LIBRARY_PATH");
  if (search_path != command.environment.end() && !search_path->second.empty() &&
      !suite.env.contains(search_path->first))
    prefer_own_libraries(command, workspace);
  // OpenMP heeds affinity but not a quota, past which all threads are stopped for long spells.
  if (const std::size_t cores = usable_cores(); cores < allowed_cores().size()) {
    command.environment.emplace("OMP_NUM_THREADS", std::to_string(cores));
  }
  return command;
}

bool is_in_an_environment(fs::path path) {
  for (; path.has_relative_path(); path = path.parent_path()) {
    std::error_code unreadable;
    if (fs::exists(path / "pyvenv.cfg", unreadable) ||
        fs::exists(path / "conda-meta", unreadable) || path.filename() == "node_modules")
      return true;
  }
  return false;
}

void add_cases(const Program& found, Listing& listing) {
  const auto program = std::make_shared<Program>(found);
  const std::string& suite = program->suite.name;
  try {
    std::map<std::string, int> seen;
    for (Benchmark& benchmark : program->harness->list(*program)) {
      benchmark.id = {suite, printable(program->name), printable(benchmark.listed_name)};
      benchmark.listed_occurrence = ++seen[benchmark.listed_name];
      benchmark.program = program;
      listing.benchmarks.push_back(std::move(benchmark));
    }
  } catch (const Error& error) {
    (runtime_lacks_device(error.what()) ? listing.without_device : listing.failures)
        .push_back({suite, program->name,
                    fmt::format("suite {}: {} {}", suite, program->name, error.what()), program});
  }
}

void add_commands(const Suite& suite, const Workspace& workspace, Listing& listing) {
  const Harness& harness = harness_of(suite);
  const std::string text = suite.command.empty() ? harness.default_command() : suite.command;
  std::vector<std::optional<std::string>> cases(suite.cases.begin(), suite.cases.end());
  cases.resize(std::max<std::size_t>(cases.size(), 1));
  std::map<std::string, std::string> case_of;
  for (const std::optional<std::string>& one : cases) {
    Placeholders values = workspace.placeholders();
    if (one) values["{case}"] = *one;
    const bool takes_arguments = !suite.args.empty() || harness.adds_arguments();
    Command command =
        command_of(words_of(text, values, workspace.checkout(), takes_arguments), suite, workspace);
    for (const std::string& word : command.arguments) {
      const bool is_first = &word == &command.arguments.front();
      const fs::path file =
          is_first ? find_program(word, command.environment).value_or("") : fs::path(word);
      if (file.is_absolute() && is_program(file) && !harness.is_interpreted() &&
          (is_in_working_tree(file, workspace) ||
           (is_first && file == word && !is_in_an_environment(file))))
        listing.files[fs::canonical(file)] = fs::last_write_time(file);
    }
    Program program{&harness,           suite,    program_name(text), std::move(command),
                    workspace.folder(), workspace};
    program.one_case = one;
    const std::size_t first = listing.benchmarks.size();
    add_cases(program, listing);
    // They would be paired by their places in the list.
    for (const Benchmark& added : std::span(listing.benchmarks).subspan(first)) {
      if (one && case_of.try_emplace(added.listed_name, *one).first->second != *one)
        suite.table->fail("cases", fmt::format("two of them give {}; put {{case}} in the key case",
                                               added.id.name));
    }
  }
}

}  // namespace

Strings libraries_of(Command command) {
  const std::string& name = command.arguments[0];
  command.arguments = {
      "ldd", fs::weakly_canonical(find_program(name, command.environment).value_or(name))};
  Strings libraries;
  for (const std::string& line : split(run(command).out, '\n')) {
    if (const auto parts = glob_rewrite("* => * (0x*)", "*\n*", line))
      libraries.push_back(command.folder / parts->substr(parts->find('\n') + 1));
  }
  return libraries;
}

bool is_in_working_tree(const fs::path& file, const Workspace& workspace) {
  const fs::path real = fs::weakly_canonical(file);
  const auto is_below = [&](const fs::path& folder) {
    return real.native().starts_with(fs::weakly_canonical(folder).native() + "/");
  };
  const fs::path repository = fs::weakly_canonical(workspace.placeholders().at("{repo}"));
  return is_below(repository) && !is_below(workspace.cache().root()) &&
         !contains(real.native().substr(repository.native().size()), "/.") &&
         !is_in_an_environment(real);
}

std::string program_name(const std::string& command) {
  Strings words = split(replace_all(replace_all(command, "\"", ""), "'", ""), ' ');
  std::erase_if(words, [](const std::string& word) { return word.empty() || contains(word, "="); });
  if (words.empty()) return "bash";
  const fs::path path = replace_all(replace_all(words[0], "{build}/", ""), "{source}/", "");
  const bool is_elsewhere = path.is_absolute() || path.native().starts_with('{');
  return printable((is_elsewhere ? path.filename() : path.lexically_normal()).native());
}

Executables find_executables(const Workspace& workspace, const Suite& suite) {
  const auto name_of_pattern = [&](const std::string& pattern) {
    return executable_name(workspace, expand_plain(pattern, workspace.placeholders()));
  };
  Strings excluded;
  for (const std::string& pattern : suite.exclude_executables) {
    excluded.push_back(name_of_pattern(pattern));
  }
  Executables executables;
  for (const std::string& pattern : suite.executables) {
    const std::vector<fs::path> programs = programs_matching(workspace, pattern);
    if (programs.empty()) executables.missing.push_back(name_of_pattern(pattern));
    for (const fs::path& program : programs) {
      const std::string name = executable_name(workspace, program);
      if (!any_glob_matches(excluded, name) &&
          !any_glob_matches(excluded, program.filename().string())) {
        executables.found[name] = program;
      }
    }
  }
  return executables;
}

Listing list_benchmarks(const Workspace& workspace, const Config& config,
                        const Selection& selection) {
  Listing listing;
  for (const Suite& suite : config.suites) {
    if (!selection.has_suite(suite.name)) continue;
    if (suite.executables.empty()) add_commands(suite, workspace, listing);
    const Executables executables = find_executables(workspace, suite);
    for (const std::string& name : executables.missing) {
      listing.failures.push_back({suite.name, name,
                                  fmt::format("suite {}: the build left no executable {} (in {})",
                                              suite.name, name, workspace.folder().string())});
    }
    for (const auto& [name, path] : executables.found) {
      listing.files[fs::canonical(path)] = fs::last_write_time(path);
      add_cases({&harness_of(suite), suite, name, command_of({path}, suite, workspace),
                 workspace.folder(), workspace},
                listing);
    }
  }
  if (!listing.failures.empty()) require_disk_space(workspace.folder());
  number_occurrences(listing.benchmarks);
  return listing;
}

Listing list_beside(const Listing& head, const Workspace& workspace, const Config& config,
                    const Selection& selection) {
  const auto lacking = [&](const Listing& listing) {
    std::set<BenchmarkId> listed;
    for (const Benchmark& one : listing.benchmarks)
      listed.insert({one.id, {one.id.suite, one.id.executable}});
    // Only a program that must run to show its cases can leave one out by chance.
    return std::pair(listing.failures.size(),
                     std::ranges::count_if(head.benchmarks, [&](const Benchmark& one) {
                       return one.shares_launch && !listed.contains(one.id) &&
                              listed.contains({one.id.suite, one.id.executable});
                     }));
  };
  constexpr int kMostTries = 3;
  Listing best = list_benchmarks(workspace, config, selection);
  for (int tries = 1; tries < kMostTries; ++tries) {
    const auto [failures, cases] = lacking(best);
    if (failures == 0 && (cases == 0 || tries > 1)) break;
    Listing again = list_benchmarks(workspace, config, selection);
    if (lacking(again) < lacking(best)) best = std::move(again);
  }
  return best;
}

}  // namespace flopgate
