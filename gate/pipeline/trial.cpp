#include "pipeline/trial.hpp"

#include <algorithm>

#include "measure/claims.hpp"
#include "pipeline/origin.hpp"
#include "pipeline/read_models.hpp"
#include "pipeline/read_side.hpp"
#include "repo/build.hpp"
#include "text/glob.hpp"
#include "text/printable.hpp"
#include "verdict/judge_drift.hpp"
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

std::vector<Benchmark> Trial::Listed::with_unlisted(const Listed& other, const Side& own) const {
  std::vector<Benchmark> all = benchmarks;
  for (const auto& [where, failure] : without_device) {
    add_unlisted(all, where.first, where.second, other.benchmarks, own.baselines);
  }
  return all;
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

  build(head_, sides_.head.config, progress);
  const Listed head = list_head(report);
  const Listed base = list_base(report, progress);
  check_executables_differ(harnesses_.base, "base", report);
  select(base.with_unlisted(head, sides_.base), head.with_unlisted(base, sides_.head),
         std::move(names), progress);
}

const std::vector<ModelSubject>& Trial::claimed_models(Progress& progress) {
  run_claims(models_, base_, head_, progress);
  return models_;
}

void Trial::check_out(const std::optional<Event>& event, Report& report) {
  std::vector<fs::path> not_sources = scope_.outputs;
  not_sources.push_back(cache_.root());
  const fs::path stage = cache_.folder() / "stage";
  Clone clone(root_, event, not_sources, stage);
  try {
    check_out_sides(clone, report);
  } catch (const Error& error) {
    throw CheckoutFailure("{}", error.what());
  }
  const bool is_spared = scope_.spare_config && !fs::exists(head_.checkout() / kConfigFile);
  sides_.head = is_spared ? Side{*scope_.spare_config} : read_head(head_.checkout());
  sides_.base = revisions_.base.exists() ? read_base(base_.checkout(), sides_.head, report.notes)
                                         : Side{sides_.head.config};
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

Trial::Listed Trial::list_base(Report& report, Progress& progress) {
  const auto excuse = [&](Breakage breakage, const std::string& cause) {
    if (!missing_from_base_.empty()) refuse_missing_submodule(missing_from_base_.front());
    report.notes.push_back("the stored baselines alone judge, as " + cause);
    sides_.breakages.push_back(std::move(breakage));
  };
  try {
    if (!revisions_.base.exists()) throw Error("this is the first commit");
    build(base_, sides_.base.config, progress);
  } catch (const Error& error) {
    excuse({"*", "*", revisions_.base.exists() ? "the base does not build" : "there is no base"},
           error.what());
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

void Trial::select(std::vector<Benchmark> base, std::vector<Benchmark> head, Strings names,
                   Progress& progress) {
  const auto on_a_side = [](const Subject& subject, const auto& holds) {
    return (subject.base && holds(*subject.base)) || (subject.head && holds(*subject.head));
  };
  const auto is_asked_for = [&](const Benchmark& benchmark) {
    return scope_.has_name(benchmark.id.name) || scope_.has_name(benchmark.listed_name);
  };
  const auto may_be_asked_for = [&](const Benchmark& benchmark) {
    return is_asked_for(benchmark) || is_identified_by_label(benchmark, sides_);
  };

  for (const Benchmark& benchmark : head) listed_by_head_.insert(benchmark.id);
  const auto note_names = [&] {
    for (const Subject& subject : subjects_) {
      if (subject.base) names.push_back(subject.base->id.name);
      if (subject.head) names.push_back(subject.head->id.name);
    }
  };

  subjects_ = pair_up(std::move(base), std::move(head), sides_);
  std::erase_if(subjects_, [](const Subject& subject) { return !subject.policy.selected; });
  note_names();
  std::erase_if(subjects_, [&](const Subject& s) { return !on_a_side(s, may_be_asked_for); });
  const bool knows_all_names = keep_own_shard();
  survey(subjects_, sides_, harnesses_, progress);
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
