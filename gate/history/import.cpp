// Stores files of results as records, and removes them again.
#include <cstdio>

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

[[noreturn]] void ask_for_commit(const fs::path& file) {
  throw Error("name the one commit that {0} was measured at: flopgate record REV --import {0}",
              shell_word(file.string()));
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
    } else if (!contains(options.commit.value_or(""), "..")) {
      files.emplace(options.commit.value_or(""), path);
    } else {
      ask_for_commit(path);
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

// Keys are compared without case, and with any separator.
bool is_key_among(const std::string& key, const Strings& globs) {
  const auto plain = [](const std::string& text) {
    return replace_all(replace_all(lower_case(trim(text)), " ", "_"), "-", "_");
  };
  return std::ranges::any_of(globs,
                             [&](auto& glob) { return glob_matches(plain(glob), plain(key)); });
}

// Keeps the records' lines on disk until every file has been read.
class Spool {
 public:
  struct Place {
    long offset;
    std::size_t size;
  };

  Spool() {
    if (!file_) fail_to("create", "a temporary file");
  }

  Place put(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size())
      fail_to("write", "a temporary file");
    return {std::exchange(size_, size_ + std::ssize(text)), text.size()};
  }

  std::string get(const Place& place) const {
    std::string text(place.size, '\0');
    if (std::fseek(file_.get(), place.offset, SEEK_SET) != 0 ||
        std::fread(text.data(), 1, text.size(), file_.get()) != text.size()) {
      fail_to("read", "a temporary file");
    }
    return text;
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_{std::tmpfile(), std::fclose};
  long size_ = 0;
};

class Importer {
 public:
  explicit Importer(const ImportOptions& options)
      : options_(options), git_{find_repository(fs::current_path())}, commits_(git_.folder) {
    const fs::path config_file = git_.folder / kConfigFile;
    if (fs::exists(config_file)) sides_.head.config = read_config(config_file, kConfigFile);
    // Today's formulas say nothing of the past.
    for (Rule& rule : sides_.head.config.rules) rule.flops.reset();
    sides_.base = sides_.head;
  }

  void run(const Say& say) {
    const ImportedFiles files = files_to_import(options_);
    const Strings skipped = read_all(files);
    Strings commits;
    for (const auto& [commit, places] : lines_) commits.push_back(commit);
    const std::string import = fmt::format("{:08x}", hash_);
    std::size_t done = 0;
    std::size_t changed = 0;
    {
      Progress progress;
      changed = edit_notes(git_, commits, "Import " + import, [&](auto& commit, auto& text) {
        progress.update(fmt::format("storing commit {} of {}", ++done, commits.size()));
        return with_records(commit, text, import);
      });
    }
    constexpr std::size_t kMostNamed = 10;
    for (std::size_t i = 0; i < std::min(skipped.size(), kMostNamed); ++i)
      say("skipped " + skipped[i]);
    say(fmt::format("imported {} for {}{}{}{}", counted(files.size() - skipped.size(), "file"),
                    counted(commits.size(), "commit"),
                    changed < commits.size()
                        ? fmt::format(", of which {} had them already", commits.size() - changed)
                        : "",
                    replaced_ > 0 ? ", in place of " + counted(replaced_, "record") : "",
                    skipped.empty() ? "" : "; skipped " + counted(skipped.size(), "file")));
    if (changed == 0) return;
    say(fmt::format(
        "{}: flopgate record --undo-import {}",
        replaced_ > 0 ? "to remove it, which does not bring back what it replaced" : "to undo it",
        import));
  }

 private:
  // Returns why each file that was skipped was.
  Strings read_all(const ImportedFiles& files) {
    Progress progress;
    if (files.size() > 1) progress.stage("reading " + counted(files.size(), "file"));
    Strings skipped;
    std::size_t done = 0;
    for (const auto& [revision, file] : files) {
      progress.update(fmt::format("reading file {} of {}", ++done, files.size()));
      try {
        read(revision, file);
      } catch (const Error& error) {
        const bool is_named = contains(error.what(), file.string());
        skipped.push_back((is_named ? "" : file.string() + ": ") + error.what());
        if (options_.skips_bad && skipped.size() < files.size()) continue;
        throw Error(
            "nothing was imported: {}{}", skipped.back(),
            files.size() > 1 && !options_.skips_bad ? "\n--skip-bad leaves out such files" : "");
      }
    }
    return skipped;
  }

  void read(const std::string& revision, const fs::path& file) {
    name_step("reading " + file.string());
    const Config& config = sides_.head.config;
    const Suite* named = config.find_suite(
        options_.suite.value_or(config.suites.size() == 1 ? config.suites[0].name : ""));
    ResultFile results = read_results(file, named != nullptr ? *named : Suite());
    const std::string commit = commit_of(revision, file, results);
    const std::string line = render_record(record_of(std::move(results), file));
    hash_ = stable_hash(fmt::format("{} {} {}", hash_, commit, stable_hash(line)));
    lines_[commit].push_back(spool_.put(line));
  }

  // The command line or the file's name says; failing those, its context.
  std::string commit_of(const std::string& revision, const fs::path& file,
                        const ResultFile& results) {
    if (options_.commit) return resolved(revision);
    if (!options_.commit_key && !revision.empty()) {
      if (const auto commit = commits_.resolve(revision)) return *commit;
    }
    const Strings usual = {"commit",   "sha",          "revision",     "git_commit", "git_sha",
                           "git_hash", "git_revision", "*commit_hash", "*commit_id", "*commit_sha"};
    for (const std::string& glob : options_.commit_key ? Strings{*options_.commit_key} : usual) {
      for (const auto& [key, value] : results.context) {
        if (is_key_among(key, {glob}) && !trim(value).empty())
          return resolved(std::string(trim(value)));
      }
    }
    if (options_.commit_key) throw Error("its context has no {}", *options_.commit_key);
    if (revision.empty()) ask_for_commit(file);
    throw Error(
        "this repository has no commit '{}', and the file's context names none; fix the name, "
        "fetch the commit, or use --commit-key",
        revision);
  }

  // The library spares a process for each file.
  std::string resolved(const std::string& revision) const {
    const std::optional<std::string> commit = commits_.resolve(revision);
    return commit ? *commit : require_commit(git_, revision);
  }

  Record record_of(ResultFile results, const fs::path& file) {
    const BenchmarkId home = home_of(results.executable, sides_.head.config, options_.suite);
    for (Benchmark& benchmark : results.benchmarks) {
      if (benchmark.result.outcome == Outcome::kFailed) throw Error("{}", benchmark.result.message);
      benchmark.id.suite = home.suite;
      benchmark.id.executable = home.executable;
    }
    BenchmarkPairs pairs = pair_up({}, std::move(results.benchmarks), sides_);
    std::erase_if(pairs, [](const BenchmarkPair& pair) { return !pair.policy.selected; });
    Record record{.machine = options_.machine.value_or(results.machine),
                  .machine_details = options_.machine ? Strings() : results.machine_details};
    record.benchmarks =
        figures_to_record({.sides = sides_, .benchmarks = pair_by_label(std::move(pairs), sides_)});
    if (record.benchmarks.empty()) throw Error("{} holds no benchmark that ran", file.string());
    for (RecordedBenchmark& benchmark : record.benchmarks) {
      const BenchmarkId& id = benchmark.id;
      if (const auto name = description_for(sides_.head.config, {id.suite, id.name}).former_name) {
        benchmark.former_id = {id.suite, id.executable, *name, id.occurrence};
      }
    }
    for (const auto& [key, value] : results.context) {
      if (is_key_among(key, options_.keys)) has_key_ = true;
      if (is_key_among(key, {"*compiler*", "*toolchain*"}) || is_key_among(key, options_.keys)) {
        record.toolchain.push_back(fmt::format("{}={}", key, value));
      }
    }
    return record;
  }

  // A machine and a suite.
  using Home = std::pair<std::string, std::string>;

  static std::set<Home> homes_of(const std::string& line) {
    std::set<Home> homes;
    for (const Record& record : parse_note(line).records) {
      for (const RecordedBenchmark& one : record.benchmarks)
        homes.emplace(record.machine, one.id.suite);
    }
    return homes;
  }

  static bool is_replaced(const std::string& line, const std::set<Home>& homes) {
    return !homes.empty() && std::ranges::any_of(homes_of(line), [&](const Home& home) {
      return homes.contains(home);
    });
  }

  // The same figures replace themselves, so that an earlier import gains its toolchain.
  std::string with_records(const std::string& commit, const std::string& text,
                           const std::string& import) {
    if (!options_.keys.empty() && !has_key_) {
      throw Error("nothing was imported: no file's context has {}", join(options_.keys, " or "));
    }
    Strings added;
    for (const Spool::Place& place : lines_.at(commit)) added.emplace_back(trim(spool_.get(place)));
    std::set<Home> homes;
    for (const std::string& line : options_.replaces ? added : Strings())
      homes.merge(homes_of(line));
    std::string kept;
    for (const std::string& line : split(text, '\n')) {
      const bool is_known = import_of(line) && std::erase(added, without_import(line)) > 0;
      if (!is_known && import_of(line) &&
          (is_replaced(line, homes) || is_bare_form_of(line, added))) {
        ++replaced_;
      } else {
        kept += line + "\n";
      }
    }
    std::string more;
    for (const std::string& line : added) more += with_import(line, import) + "\n";
    return with_lines(kept, more);
  }

  // Whether a line is what one of `others` would be without a toolchain and aliases.
  static bool is_bare_form_of(const std::string& line, const Strings& others) {
    if (contains(line, R"("toolchain":[)")) return false;
    const std::string bare = without_import(line) + "\n";
    return std::ranges::any_of(others, [&](const std::string& other) {
      Record record = parse_note(other).records.at(0);
      record.toolchain.clear();
      for (RecordedBenchmark& benchmark : record.benchmarks) benchmark.former_id.reset();
      return render_record(record) == bare;
    });
  }

  const ImportOptions& options_;
  Git git_;
  Commits commits_;
  Sides sides_{.are_files = true};
  Spool spool_;
  std::map<std::string, std::vector<Spool::Place>> lines_;  ///< By commit.
  std::uint32_t hash_ = 0;
  std::size_t replaced_ = 0;
  bool has_key_ = false;
};

}  // namespace

void run_import(const ImportOptions& options, const Say& say) {
  Importer(options).run(say);
}

void undo_import(const std::string& import, const Say& say) {
  const Git git{find_repository(fs::current_path())};
  const std::string wanted = lower_case(trim(import));
  std::set<std::string> known;
  std::size_t removed = 0;
  const auto without_it = [&](const std::string& /*commit*/, const std::string& text) {
    std::string kept;
    const std::size_t before = removed;
    for (const std::string& line : split(text, '\n')) {
      const std::optional<std::string> own = import_of(line);
      if (own) known.insert(own->empty() ? "all" : *own);
      if (own && (wanted == "all" || own == wanted)) {
        ++removed;
      } else {
        kept += line + "\n";
      }
    }
    return removed > before ? kept : text;
  };
  const std::size_t changed =
      edit_notes(git, Notes(git).commits(), "Undo import " + printable(wanted), without_it);
  if (changed == 0) {
    throw Error("--undo-import {}: {}", import,
                known.empty() ? "nothing is imported"
                              : "the imports are " + join({known.begin(), known.end()}, ", "));
  }
  say(fmt::format("removed {} from {}", counted(removed, "imported record"),
                  counted(changed, "commit")));
}

}  // namespace flopgate
