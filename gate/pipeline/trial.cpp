#include "pipeline/trial.hpp"

#include <algorithm>

#include "measure/claims.hpp"
#include "pipeline/origin.hpp"
#include "pipeline/read_models.hpp"
#include "pipeline/read_side.hpp"
#include "repo/build.hpp"
#include "repo/commits.hpp"
#include "repo/guest_environment.hpp"
#include "text/glob.hpp"
#include "text/printable.hpp"
#include "verdict/judge_drift.hpp"
#include "verdict/judge_gauges.hpp"
#include "verdict/pairing.hpp"
#include "verdict/sharding.hpp"

namespace flopgate {
namespace {

[[noreturn]] void refuse_missing_submodule(const std::string& path) {
  throw CheckoutFailure(
      "the base needs a commit of submodule {} that this clone lacks; fetch it (flopgate fetch, "
      "git -C {} fetch "
      "--unshallow, or git submodule update --init at the base)",
      path, shell_word(path));
}

// A stray log is enough to make HEAD the base, which leaves the last commit unjudged.
void note_narrow_base(const Revisions& revisions, const Strings& changes, Report& report) {
  if (!revisions.base.commit || revisions.base.commit != revisions.head.commit) return;
  const auto is_untracked = [](const std::string& change) { return change.starts_with("?? "); };
  if (changes.empty() || !revisions.head.is_working_tree) {
    report.notes.emplace_back("base and head are the same commit");
  } else if (std::ranges::all_of(changes, is_untracked)) {
    report.notes.push_back(fmt::format(
        "the head differs from the base only by untracked files, such as {}; to judge the last "
        "commit, add --base HEAD~1",
        changes.front().substr(3)));
  }
}

}  // namespace

void Trial::Listed::add(const Suite& suite, Harness::Listing& listing) {
  std::ranges::move(listing.benchmarks, std::back_inserter(benchmarks));
  for (const auto& [executable, failure] : listing.without_device) {
    without_device[{suite.name, printable(executable)}] = failure;
  }
}

void Trial::Listed::add_unlisted_of(const Listed& other, const Side& own) {
  for (const auto& [where, failure] : std::exchange(without_device, {})) {
    const std::size_t first = benchmarks.size();
    add_unlisted(benchmarks, where.first, where.second, other.benchmarks, own.baselines);
    for (std::size_t i = first; i < benchmarks.size(); ++i) benchmarks[i].result = {};
  }
}

Trial::Trial(Scope scope, Report& report, Progress& progress)
    : scope_(std::move(scope)),
      root_(find_repository(fs::current_path())),
      cache_(root_, progress),
      base_(cache_, "base", root_),
      head_(cache_, "head", root_),
      harnesses_{Harness(base_), Harness(head_)} {
  conceal_own_secrets();
  progress.stage("checking out");
  const std::optional<Event> event = event_about(root_);
  check_out(event, report);
  if (event) hide_credentials(*event, report);
  Strings suites;
  for (const Side* side : {&sides_.base, &sides_.head}) {
    for (const Suite& suite : side->config.suites) suites.push_back(suite.name);
    if (!side->config.models.empty()) suites.emplace_back(kModelSuite);
  }
  require_matches("--suite", scope_.suites, suites);
  Strings names = select_models(report);

  build(head_, sides_.head.config, BuildMode::kOnce, progress);
  Listed head = list_head(report);
  Strings causes;
  Listed base = list_base(BuildMode::kRetrying, causes, progress);
  check_executables_differ(harnesses_.base, "base", report);
  select(base, head, names, progress);
  const bool is_built = sides_.breakages.empty() || sides_.breakages.front().suite != "*";
  if (base_is_broken() && is_built && !sides_.base.config.build.commands.empty()) {
    causes.clear();
    base = list_base(BuildMode::kAfresh, causes, progress);
    select(base, head, names, progress);
  }
  std::optional<std::string> commit = revisions_.base.commit;
  for (std::size_t tried = 0; scope_.stand_ins && tried < kMostStandIns && base_is_broken();
       ++tried) {
    if (!commit || !(commit = parent_of(*commit))) break;
    if (stand_in(*commit, base, progress)) select(base, head, names, progress);
  }
  remove_tree(cache_.folder() / "stage");
  for (const std::string& cause : causes) {
    report.notes.push_back((sides_.breakages.empty() ? "an ancestor stands in, as "
                                                     : "the stored baselines alone judge, as ") +
                           cause);
  }
}

// Whether there is something that an ancestor might run in the base's place.
bool Trial::base_is_broken() const {
  return !sides_.breakages.empty() || std::ranges::any_of(subjects_, [](const Subject& subject) {
    return subject.head && subject.head->ran() && subject.base && !subject.base->ran() &&
           !is_skipped(subject.base->result, subject.policy) &&
           !subject.base->result.blames_machine;
  });
}

std::optional<std::string> Trial::parent_of(const std::string& commit) {
  const std::optional<std::string> parent = Commits::open(root_)->first_parent(commit);
  try {
    if (parent) clone_->require(*parent);
  } catch (const Error& error) {
    throw CheckoutFailure("the base is broken, so an ancestor must stand in, but {}", error.what());
  }
  return parent;
}

// Or a change that fixes the base's config could set its own policy.
std::optional<Config> Trial::earlier_config() {
  std::optional<std::string> commit = revisions_.base.commit;
  for (std::size_t tried = 0; commit && tried < kMostStandIns && (commit = parent_of(*commit));
       ++tried) {
    const auto text = Git{root_}.answer({"cat-file", "blob", *commit + ":" + kConfigFile});
    if (!text) break;
    try {
      return parse_config(*text, fmt::format("{:.7}'s {}", *commit, kConfigFile));
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

// Takes from an ancestor what it lists of that which the base cannot run. False if that is nothing.
bool Trial::stand_in(const std::string& commit, Listed& base, Progress& progress) {
  Workspace& workspace =
      ancestors_.emplace_back(cache_, fmt::format("old{}", ancestors_.size()), root_);
  const Sources sources = clone_->sources_of({commit});
  workspace.update(sources, commit);
  Strings unsaid;
  Side side = read_base(
      workspace.checkout(), commit, {sides_.base.config, sides_.head.baselines},
      [] { return std::nullopt; }, unsaid);
  try {
    progress.stage(fmt::format("trying {:.7} in place of the base", commit));
    build(workspace, side.config, BuildMode::kRetrying, progress);
  } catch (const BuildFailure& failure) {
    if (failure.timed_out) throw;
    ancestors_.pop_back();
    return false;
  }
  Harness& harness = harnesses_.stand_ins.emplace(commit, workspace).first->second;
  Listed listed;
  std::vector<Breakage> its_own;
  for (const Suite& suite : side.config.suites) {
    if (!scope_.has_suite(suite.name)) continue;
    Harness::Listing listing = harness.list(suite);
    listed.add(suite, listing);
    for (const auto& [executable, failure] : listing.failures) {
      its_own.push_back(
          {glob_escape(suite.name), executable, "the base does not run " + executable});
    }
  }
  Report unused;
  check_executables_differ(harness, "an ancestor", unused);
  sides_.stand_ins[commit] = std::move(side);

  std::vector<Breakage> remaining;
  for (const Breakage& breakage : sides_.breakages) {
    std::ranges::copy_if(its_own, std::back_inserter(remaining), [&](const Breakage& other) {
      return breakage.suite == "*" ||
             (breakage.suite == other.suite && breakage.executable == other.executable);
    });
  }
  std::map<BenchmarkId, Benchmark> theirs;
  for (Benchmark& benchmark : listed.benchmarks) {
    benchmark.stand_in = commit;
    theirs[benchmark.id] = benchmark;
  }
  const Sides after{.breakages = remaining};
  std::erase_if(base.benchmarks, [&](const Benchmark& recorded) {
    return sides_.breakage_of(recorded.id) != nullptr && after.breakage_of(recorded.id) == nullptr;
  });
  for (Benchmark& benchmark : base.benchmarks) {
    const Outcome outcome = benchmark.result.outcome;
    const bool has_failed =
        outcome == Outcome::kFailed ||
        (outcome == Outcome::kErrored &&
         !is_skipped(benchmark.result, policy_for(sides_.base.config, target_of(benchmark))));
    if (has_failed && theirs.contains(benchmark.id)) benchmark = theirs.at(benchmark.id);
  }
  for (const Benchmark& benchmark : listed.benchmarks) {
    if (sides_.breakage_of(benchmark.id) != nullptr) base.benchmarks.push_back(benchmark);
  }
  sides_.breakages = std::move(remaining);
  return true;
}

const std::vector<ModelSubject>& Trial::claimed_models(Progress& progress) {
  run_claims(models_, base_, head_, progress);
  return models_;
}

void Trial::check_out(const std::optional<Event>& event, Report& report) {
  std::vector<fs::path> not_sources = scope_.outputs;
  not_sources.push_back(cache_.root());
  const fs::path stage = cache_.folder() / "stage";
  Clone& clone = clone_.emplace(root_, event, not_sources, stage);
  try {
    check_out_sides(clone, report);
  } catch (const Error& error) {
    throw CheckoutFailure("{}", error.what());
  }
  const bool is_spared = scope_.spare_config && !fs::exists(head_.checkout() / kConfigFile);
  sides_.head = is_spared ? Side{*scope_.spare_config} : read_head(head_.checkout());
  sides_.base = revisions_.base.exists() ? read_base(
                                               base_.checkout(), sides_.base_commit, sides_.head,
                                               [&] { return earlier_config(); }, report.notes)
                                         : Side{sides_.head.config};
  report.policy_changes = policy_changes(sides_.base.config, sides_.head.config);
  report.description_changes = description_changes(sides_.base.config, sides_.head.config);
  if (const Strings secrets = withheld_secrets(); !secrets.empty()) {
    report.notes.push_back("withheld from builds and benchmarks, as their names mark secrets: " +
                           join(secrets, ", "));
  }
  if (scope_.drift && !sides_.head.config.suites.empty()) check_out_reference(clone, report);
  remove_tree(stage);
}

void Trial::check_out_sides(Clone& clone, Report& report) {
  revisions_ = clone.choose(scope_.revisions);
  note_narrow_base(revisions_, clone.changes(), report);
  const auto& [base, head, is_fork_point] = revisions_;
  report.base = {base.description, base.commit.value_or("")};
  report.head = {head.description, head.commit.value_or("")};
  sides_.base_commit = report.base.commit;

  const Sources sources = clone.head_sources(head);
  head_.update(sources, head.commit);
  for (const std::string& path : sources.missing_submodules) {
    report.notes.push_back(fmt::format(
        "submodule {} is not in this clone and was left empty; if the build needs it, run: git "
        "submodule update --init --recursive",
        path));
  }
  if (base.exists()) {
    const Sources base_sources = clone.sources_of(base);
    base_.update(base_sources, base.commit);
    for (const std::string& path : base_sources.missing_submodules) {
      const auto below = sources.files.lower_bound(path + "/");
      if (below != sources.files.end() && below->first.starts_with(path + "/")) {
        refuse_missing_submodule(path);
      }
      // The head has dropped it. That matters only if the base turns out to need it.
      if (std::ranges::count(sources.missing_submodules, path) == 0) {
        missing_from_base_.push_back(path);
      }
    }
  }
}

void Trial::check_out_reference(Clone& clone, Report& report) {
  const std::optional<std::string> commit = reference_of(sides_);
  if (!commit) return;
  try {
    clone.require(*commit);
    auto workspace = std::make_unique<Workspace>(cache_, "reference", root_);
    workspace->update(clone.sources_of({commit}), commit);
    reference_ = std::move(workspace);
    report.reference = {"reference", *commit};
  } catch (const Error& error) {
    // Passing in silence would switch drift off for good.
    const bool matters =
        !moves_reference(sides_) && sides_.base.config.drift.fail != DriftFailure::kNever;
    (matters ? report.errors : report.notes)
        .push_back(fmt::format("drift is not measured without its reference (if that is gone for "
                               "good, run: flopgate accept --reference REV): {}",
                               error.what()));
  }
}

// All fetching is over by now.
void Trial::hide_credentials(const Event& event, Report& report) {
  report.add_notes(credentials_.emplace(root_).advice());
  if (event.pull_request && workflow_token()) {
    report.notes.emplace_back(
        "this step has a token, which the build could read from the step's shell; give "
        "GITHUB_TOKEN only to an earlier step that runs flopgate fetch");
  }
}

// Returns the names that a filter may match.
Strings Trial::select_models(Report& report) {
  if (!scope_.has_suite(kModelSuite)) return {};
  models_ =
      read_models(sides_, revisions_.base.exists() ? std::optional(base_.checkout()) : std::nullopt,
                  head_.checkout());
  Strings names;
  for (const ModelSubject& subject : models_)
    std::ranges::move(names_of(subject.id), std::back_inserter(names));
  std::erase_if(models_, [&](const ModelSubject& subject) {
    return !scope_.has_unsharded_work() ||
           std::ranges::none_of(names_of(subject.id),
                                [&](const std::string& name) { return scope_.has_name(name); });
  });
  report.add_notes(short_length_notes(models_, sides_.head.config));
  return names;
}

Trial::Listed Trial::list_head(Report& report) {
  Listed listed;
  for (const Suite& suite : sides_.head.config.suites) {
    if (!scope_.has_suite(suite.name)) continue;
    Harness::Listing listing = harnesses_.head.list(suite);
    if (!listing.failures.empty()) throw Error("{}", listing.failures.begin()->second);
    listed.add(suite, listing);
  }
  for (const auto& [where, failure] : listed.without_device) {
    report.notes.push_back("for want of a GPU, " + failure);
  }
  return listed;
}

// Whatever its log says, a folder in which the head does not build either shows nothing of the
// base.
void Trial::require_sound_machine(const BuildFailure& failure, Progress& progress) {
  progress.stage("building the head in the base's place, to rule out the machine");
  base_.update(clone_->sources_of(revisions_.head), revisions_.head.commit);
  try {
    build(base_, sides_.head.config, BuildMode::kOnce, progress);
  } catch (const BuildFailure&) {
    throw MachineFault(
        "this machine cannot even build the head a second time, so it is not known why {}",
        failure.what());
  }
  base_.update(clone_->sources_of(revisions_.base), revisions_.base.commit);
  base_.take_recipe();
  base_.clean();
}

Trial::Listed Trial::list_base(BuildMode mode, Strings& causes, Progress& progress) {
  const auto excuse = [&](Breakage breakage, const std::string& cause) {
    if (!missing_from_base_.empty()) refuse_missing_submodule(missing_from_base_.front());
    causes.push_back(cause);
    sides_.breakages.push_back(std::move(breakage));
  };
  sides_.breakages.clear();
  if (!revisions_.base.exists()) excuse({"*", "*", "there is no base"}, "this is the first commit");
  try {
    Config config = sides_.base.config;
    config.build.timeout_seconds =
        std::max(config.build.timeout_seconds, sides_.head.config.build.timeout_seconds);
    if (revisions_.base.exists()) build(base_, config, mode, progress);
  } catch (const BuildFailure& failure) {
    excuse({"*", "*", "the base does not build"}, failure.what());
    const std::string log = read_file_end(base_.log(), kLargestOutput);
    if (scope_.stand_ins) require_sound_machine(failure, progress);
    write_file(base_.log(), log);
  }
  Listed listed;
  const bool is_built = sides_.breakages.empty();
  for (const Suite& suite : sides_.base.config.suites) {
    if (!is_built || !scope_.has_suite(suite.name)) continue;
    Harness::Listing listing = harnesses_.base.list(suite);
    listed.add(suite, listing);
    for (const auto& [executable, failure] : listing.failures) {
      excuse({glob_escape(suite.name), executable, "the base does not run " + executable},
             "the base does not run: " + failure);
    }
  }
  for (Benchmark& stand_in : stand_ins(sides_)) {
    if (scope_.has_suite(stand_in.id.suite)) listed.benchmarks.push_back(std::move(stand_in));
  }
  return listed;
}

// One file for both sides is right for an interpreter, but not for something that a build made.
void Trial::check_executables_differ(const Harness& other, const std::string& name,
                                     Report& report) const {
  for (const auto& [file, written] : harnesses_.head.files()) {
    const auto twin = other.files().find(file);
    if (twin == other.files().end()) continue;
    const auto is_below = [&path = file](const fs::path& folder) {
      return path.native().starts_with(folder.native() + "/");
    };
    if (twin->second != written || is_below(root_) || is_below(cache_.root())) {
      throw Error("{} and head would both run {}, which compares nothing; build it into {{build}}",
                  name, file.string());
    }
    report.notes.push_back(fmt::format("{} and head run the same file, {}", name, file.string()));
  }
}

void Trial::select(Listed& base, Listed& head, Strings names, Progress& progress) {
  base.add_unlisted_of(head, sides_.base);
  head.add_unlisted_of(base, sides_.head);
  const auto on_a_side = [](const Subject& subject, const auto& holds) {
    return (subject.base && holds(*subject.base)) || (subject.head && holds(*subject.head));
  };
  const auto is_asked_for = [&](const Benchmark& benchmark) {
    return scope_.has_name(benchmark.id.name) || scope_.has_name(benchmark.listed_name);
  };
  const auto may_be_asked_for = [&](const Benchmark& benchmark) {
    return is_asked_for(benchmark) || is_identified_by_label(benchmark, sides_);
  };

  for (const Benchmark& benchmark : head.benchmarks) listed_by_head_.insert(benchmark.id);
  const auto note_names = [&] {
    for (const Subject& subject : subjects_) {
      if (subject.base) names.push_back(subject.base->id.name);
      if (subject.head) names.push_back(subject.head->id.name);
    }
  };

  subjects_ = pair_up(base.benchmarks, head.benchmarks, sides_);
  std::erase_if(subjects_, [](const Subject& subject) { return !subject.policy.selected; });
  note_names();
  std::erase_if(subjects_, [&](const Subject& s) { return !on_a_side(s, may_be_asked_for); });
  const bool knows_all_names = keep_own_shard();
  survey(subjects_, sides_, harnesses_, progress);
  // So that pairing them anew, with a stand-in, launches none again.
  for (const auto& [listed, side] : {std::pair(&base, &Subject::base), {&head, &Subject::head}}) {
    std::map<BenchmarkId, const Benchmark*> launched;
    for (const Subject& subject : subjects_) {
      if (subject.*side) launched[(subject.*side)->id] = &*(subject.*side);
    }
    for (Benchmark& benchmark : listed->benchmarks) {
      if (launched.contains(benchmark.id)) benchmark = *launched.at(benchmark.id);
    }
  }
  subjects_ = pair_by_label(std::move(subjects_), sides_);
  note_names();
  if (knows_all_names) require_matches("--filter", scope_.filters, names);
  std::erase_if(subjects_, [&](const Subject& s) { return !on_a_side(s, is_asked_for); });
}

// False if it leaves to other shards a name that only running reveals.
bool Trial::keep_own_shard() {
  if (!scope_.shard) return true;
  const Sharding sharding(scope_.shard->count, sides_, [&](const BenchmarkId& id) {
    return scope_.has_suite(id.suite) && scope_.has_name(id.name);
  });
  bool drops_labels = false;
  std::erase_if(subjects_, [&](const Subject& subject) {
    if (sharding.shard_of(subject) == scope_.shard->index) return false;
    drops_labels |= is_identified_by_label(subject.head ? *subject.head : *subject.base, sides_);
    return true;
  });
  return !drops_labels;
}

}  // namespace flopgate
