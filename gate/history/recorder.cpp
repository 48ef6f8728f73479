#include <ctime>
#include <random>

#include "history/commit_pair.hpp"
#include "history/past.hpp"
#include "os/machine.hpp"

namespace flopgate {
namespace {

// Of one push, lest a job run for hours; and of broken commits in a row to look past for a base.
constexpr std::size_t kMostCommitsBack = 20;

std::string selection_in(const Scope& scope) {
  const Strings given = scope.options();
  const std::set<std::string> words(given.begin(), given.end());
  return join({words.begin(), words.end()}, " ");
}

class Recorder {
 public:
  Recorder(const RecordOptions& options, const Say& say)
      : git_{find_repository(fs::current_path())},
        options_(options),
        scope_(with_spare_config(options.scope, git_.folder)),
        say_(say) {}

  void run() {
    const std::optional<CommitRange> range =
        options_.range ? std::optional(parse_range(git_, *options_.range)) : std::nullopt;
    const bool is_range = range && range->after;
    const std::vector<LoggedCommit> line =
        range ? first_parents(git_, *range, is_range ? std::nullopt : std::optional(1))
              : pushed_commits(git_);
    if (line.empty()) say_(fmt::format("{} holds no commit", *options_.range));
    read_notes(line);

    std::size_t skipped = 0;
    for (const LoggedCommit& commit : line) {
      const bool was_named = !is_range && commit.id == line.back().id;
      if (newer_.contains(commit.id)) {
        refusals_.push_back(newer_note_message(commit.id));
      } else if (done_.contains(commit.id) && !was_named && !options_.again) {
        ++skipped;
      } else {
        record(commit);
      }
    }
    if (skipped > 0) say_(counted(skipped, "commit") + " had a record; --again measures those too");
    if (!no_match_.empty() && !has_matched_ && skipped == 0) refusals_.push_back(no_match_);
    if (!refusals_.empty()) throw Error("{}", join(refusals_, "\n"));
  }

 private:
  void read_notes(const std::vector<LoggedCommit>& line) {
    if (line.empty()) return;
    Strings ids;
    for (const auto& commit :
         first_parents(git_, {.tip = line.back().id}, line.size() + kMostCommitsBack)) {
      ids.push_back(commit.id);
    }
    const std::string selection = selection_in(scope_);
    Notes(git_).read(ids, [&](std::size_t place, std::optional<std::string_view> text) {
      const Note note = parse_note(text.value_or(""));
      if (note.is_newer) newer_.insert(ids[place]);
      for (const Record& record : note.records) {
        if (record.id.empty() || (!record.selection.empty() && record.selection != selection)) {
          continue;
        }
        done_.insert(ids[place]);
        mark(ids[place], record);
      }
    });
  }

  void mark(const std::string& commit, const Record& record) {
    if (record.failure.empty()) {
      broken_.erase(commit);
    } else {
      broken_.insert(commit);
    }
  }

  // The parent, or past broken commits the nearest ancestor, so that no change falls into the gap.
  CommitPair& pair_with_ancestor(const std::string& commit, std::optional<CommitPair>& commits,
                                 Record& record) {
    std::vector<LoggedCommit> ancestors = first_parents(git_, {.tip = commit}, kMostCommitsBack);
    ancestors.pop_back();
    // One that only now turns out broken costs two builds.
    for (int tries = 2; tries > 0 && !ancestors.empty(); ancestors.pop_back()) {
      const std::string& base = ancestors.back().id;
      if (broken_.contains(base)) continue;
      try {
        if (commits.emplace(scope_, base, commit).base_builds()) {
          record.base = base;
          return *commits;
        }
      } catch (const CheckoutFailure&) {
        break;  // the commit's own files may be here all the same
      }
      broken_.insert(base);
      --tries;
    }
    return commits.emplace(scope_, std::nullopt, commit);
  }

  // Returns what there is to say of the benchmarks that did not run.
  Strings measure(const std::string& commit, Record& record) {
    Progress progress;
    progress.stage("measuring " + commit.substr(0, kShortId));
    try {
      std::optional<CommitPair> holder;
      CommitPair& commits = pair_with_ancestor(commit, holder, record);
      commits.time();
      commits.count_executed();
      record.benchmarks = commits.figures();
      record.toolchain = commits.toolchain();
      Strings failures = commits.failures();
      if (record.benchmarks.empty()) record.failure = "no benchmark ran";
      return failures;
    } catch (const BrokenCommit& error) {
      record.failure = error.summary();
      Strings log = split(error.what(), '\n');
      log.erase(log.begin());
      return log;
    }
  }

  void record(const LoggedCommit& commit) {
    if (!scope_.spare_config && !git_.answer({"cat-file", "-e", commit.id + ":" + kConfigFile})) {
      throw Error("neither {} nor the working tree has a {}; run: flopgate init", commit.id,
                  kConfigFile);
    }
    const std::string title = commit.id.substr(0, kShortId) + " " + commit.subject;
    std::random_device random;
    Record made{.id = fmt::format("{:08x}{:08x}", random(), random()),
                .date = std::time(nullptr),
                .machine = machine_,
                .selection = selection_in(scope_)};
    Strings remarks;
    try {
      remarks = measure(commit.id, made);
    } catch (const NoMatch& error) {
      no_match_ = error.what();
      return say_(fmt::format("left out  {}: {}", title, no_match_));
    }
    throw_if_interrupted();
    add_records(git_, {{commit.id, {made}}});
    has_matched_ = true;
    mark(commit.id, made);
    if (made.failure.empty()) {
      say_(fmt::format("recorded  {}: {}{}", title, counted(made.benchmarks.size(), "benchmark"),
                       made.base.empty() ? ", with no parent here to pair with" : ""));
    } else {
      say_(fmt::format("broken    {}: {}", title, made.failure));
    }
    for (const std::string& remark : remarks) say_("    | " + remark);
  }

  Git git_;
  const RecordOptions& options_;
  Scope scope_;
  const Say& say_;
  std::string machine_ = machine_fingerprint();
  std::set<std::string> done_;
  std::set<std::string> broken_;
  std::set<std::string> newer_;
  Strings refusals_;
  std::string no_match_;
  bool has_matched_ = false;
};

}  // namespace

std::vector<LoggedCommit> pushed_commits(const Git& git) {
  const CommitRange all{.tip = require_commit(git, "HEAD")};
  std::vector<LoggedCommit> line = first_parents(git, all, kMostCommitsBack);
  const std::optional<Event> event = event_about(git.folder);
  if (!event || !event->push || event->push->before.empty() || event->push->forced) {
    return {line.back()};
  }
  const auto before =
      std::ranges::find(line.begin(), line.end() - 1, event->push->before, &LoggedCommit::id);
  if (before != line.end() - 1) line.erase(line.begin(), before + 1);
  return line;
}

void run_record(const RecordOptions& options, const Say& say) {
  const Supervision supervision;
  Recorder(options, say).run();
}

}  // namespace flopgate
