#include "evidence/pairing.hpp"
#include "history/past.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

using ImportedFiles = std::set<std::pair<std::string, fs::path>>;  // with their revisions

bool is_json_file(const fs::path& path) {
  return fs::is_regular_file(path) && lower_case(path.extension().string()) == ".json" &&
         !path.filename().string().starts_with('.');
}

void add_folder(const fs::path& folder, ImportedFiles& files) {
  const std::size_t before = files.size();
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (is_json_file(entry)) files.emplace(entry.stem(), entry);
    if (!fs::is_directory(entry) || entry.filename().string().starts_with('.')) continue;
    for (const fs::path& file : fs::directory_iterator(entry)) {
      if (is_json_file(file)) files.emplace(entry.filename(), file);
    }
  }
  if (files.size() == before) {
    throw Error("{} holds no COMMIT.json and no COMMIT/NAME.json", folder.string());
  }
}

ImportedFiles files_to_import(const ImportOptions& options) {
  ImportedFiles files;
  for (const fs::path& path : options.paths) {
    if (!fs::exists(path)) throw Error("--import {}: no such file or folder", path.string());
    if (fs::is_directory(path) && options.commit) {
      throw Error("the folder {} names its own commits; leave out '{}'", path.string(),
                  *options.commit);
    }
    if (fs::is_directory(path)) {
      add_folder(path, files);
    } else if (options.commit && !contains(*options.commit, "..")) {
      files.emplace(*options.commit, path);
    } else {
      throw Error("name the one commit that {0} was measured at: flopgate record REV --import {0}",
                  shell_word(path.string()));
    }
  }
  return files;
}

// The suite and executable that a check would give this program's benchmarks, so that the imported
// past and the measured present make one series.
BenchmarkId home_of(const std::string& program, const Config& config,
                    const std::optional<std::string>& asked) {
  std::set<BenchmarkId> all;
  std::set<BenchmarkId> matching;
  for (const Suite& suite : config.suites) {
    if (asked && suite.name != *asked) continue;
    if (suite.executables.empty())
      all.insert(
          {suite.name, program_name(suite.command.empty() ? harness_of(suite).default_command()
                                                          : suite.command)});
    for (const std::string& pattern : suite.executables) {
      const fs::path path =
          fs::path(replace_all(replace_all(pattern, "{build}/", ""), "{source}/", ""))
              .lexically_normal();
      all.insert({suite.name, printable(path.string())});
      if (glob_matches(path.filename().string(), program)) {
        matching.insert({suite.name, printable((path.parent_path() / program).string())});
      }
    }
  }
  if (matching.size() == 1) return *matching.begin();
  if (all.size() == 1 && !contains(all.begin()->executable, "*")) return *all.begin();
  if (config.suites.empty()) return {asked.value_or(""), program};
  if (!asked) throw Error("cannot tell which suite runs '{}'; name it with --suite", program);
  if (all.empty()) throw Error("--suite {}: {} has no such suite", *asked, kConfigFile);
  return {*asked, program};
}

Record imported_record(const fs::path& file, const Sides& sides, const ImportOptions& options) {
  name_step("reading " + file.string());

  const Config& config = sides.head.config;
  const Suite* named = config.find_suite(
      options.suite.value_or(config.suites.size() == 1 ? config.suites[0].name : ""));
  ResultFile results = read_results(file, named != nullptr ? *named : Suite());
  const BenchmarkId home = home_of(results.executable, config, options.suite);
  for (Benchmark& benchmark : results.benchmarks) {
    if (benchmark.result.outcome == Outcome::kFailed) throw Error("{}", benchmark.result.message);
    benchmark.id.suite = home.suite;
    benchmark.id.executable = home.executable;
  }
  BenchmarkPairs pairs = pair_up({}, std::move(results.benchmarks), sides);
  std::erase_if(pairs, [](const BenchmarkPair& pair) { return !pair.policy.selected; });
  Record record{.machine = options.machine.value_or(results.machine),
                .machine_details = options.machine ? Strings() : results.machine_details};
  record.benchmarks =
      figures_to_record({.sides = sides, .benchmarks = pair_by_label(std::move(pairs), sides)});
  if (record.benchmarks.empty()) throw Error("{} holds no benchmark that ran", file.string());
  return record;
}

}  // namespace

void run_import(const ImportOptions& options, const Say& say) {
  const Git git{find_repository(fs::current_path())};
  const fs::path config_file = git.folder / kConfigFile;
  Sides sides{.are_files = true};
  if (fs::exists(config_file)) sides.head.config = read_config(config_file, kConfigFile);
  // Today's formulas say nothing of the past.
  for (Rule& rule : sides.head.config.rules) rule.flops.reset();
  sides.base = sides.head;

  const ImportedFiles files = files_to_import(options);
  const Commits commits(git.folder);  // spares a process for each file
  std::map<std::string, std::vector<Record>> records;
  for (const auto& [revision, file] : files) {
    try {
      const std::optional<std::string> commit = commits.resolve(revision);
      records[commit ? *commit : require_commit(git, revision)].push_back(
          imported_record(file, sides, options));
    } catch (const Error& error) {
      const bool is_named = contains(error.what(), file.string());
      throw Error("nothing was imported: {}{}", is_named ? "" : file.string() + ": ", error.what());
    }
  }
  const std::size_t known = records.size() - add_records(git, records);
  say(fmt::format("imported {} for {}{}", counted(files.size(), "file"),
                  counted(records.size(), "commit"),
                  known > 0 ? fmt::format(", of which {} had them already", known) : ""));
}

}  // namespace flopgate
