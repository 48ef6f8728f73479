// Builds, lists and smoke-tests both sides, and finds what can stand in for a broken base.
#include <algorithm>

#include "evidence/pairing.hpp"
#include "stages/stages.hpp"
#include "text/glob.hpp"
#include "workspace/build.hpp"

namespace flopgate {
namespace {

BaseFailure base_failure(const Listing::Failure& failure) {
  return {glob_escape(failure.suite), failure.executable,
          "the base does not run " + failure.executable};
}

// A program that cannot list its benchmarks without its GPU is taken to have those that the other
// side lists for it, or else those that its own side's baselines record.
void add_unlisted(Listing& own, const Listing& other, const Baselines& baselines) {
  for (const Listing::Failure& unlisted : std::exchange(own.without_device, {})) {
    const auto is_its_own = [&](const BenchmarkId& id) {
      return id.suite == unlisted.suite && id.executable == printable(unlisted.executable);
    };
    std::vector<Benchmark> found;
    for (const Benchmark& b : other.benchmarks) {
      if (is_its_own(b.id))
        found.push_back({b.id, b.listed_name, b.listed_occurrence, {}, b.clock, unlisted.program});
    }
    if (found.empty() && baselines.benchmarks) {
      for (const auto& [id, counts] : *baselines.benchmarks) {
        if (is_its_own(id))
          found.push_back({.id = id, .listed_name = id.name, .program = unlisted.program});
      }
    }
    append(own.benchmarks, std::move(found));
  }
}

// A script or a search path can lead the base to what the user built from the head. But a
// library that lies only in the working tree, beside code of the base's own, may be a dependency.
Strings require_own_code(const Listing& base, const Workspace& workspace) {
  std::map<std::string, bool> is_alone;
  for (const Benchmark& benchmark : base.benchmarks) {
    for (const std::string& file : benchmark.borrowed_files)
      is_alone[file] |=
          benchmark.mapped_files.empty() && !benchmark.program->harness->is_interpreted();
  }
  Strings notes;
  for (const auto& [file, alone] : is_alone) {
    if (alone || workspace.has_file_named(fs::path(file).filename())) {
      throw Error(
          "the base would run {} from your working tree, which compares nothing; build it into "
          "{{build}}, and run it from there",
          file);
    }
    notes.push_back(fmt::format("base and head both run {} from your working tree", file));
  }
  return notes;
}

class RevisionBuilder {
 public:
  RevisionBuilder(Repository& repository, const Checkouts& checkouts, const Scope& scope)
      : repository_(repository), checkouts_(checkouts), scope_(scope), built_{checkouts.sides} {}

  BuiltRevisions build_all() {
    build_head();
    build_base(BuildMode::kRetrying);
    append(built_.notes,
           require_own_executables(built_.head, built_.base, "base", checkouts_.head));
    smoke_test();
    const bool is_built = std::ranges::count(failures(), "*", &BaseFailure::suite) == 0;
    if (is_broken() && is_built && !built_.sides.base.config.build.commands.empty()) {
      build_base(BuildMode::kAfresh);
      smoke_test();
    }
    std::optional<std::string> commit = checkouts_.revisions.base.commit;
    for (std::size_t left = scope_.stand_ins ? kMostStandIns : 0; left > 0 && commit && is_broken();
         --left) {
      commit = repository_.parent_of(*commit);
      if (commit && take_from_ancestor(*commit)) smoke_test();
    }
    append(built_.notes, require_own_code(built_.base, checkouts_.base));
    for (const std::string& cause : causes_) {
      built_.notes.push_back((failures().empty() ? "an ancestor stands in, as "
                                                 : "the stored baselines alone judge, as ") +
                             cause);
    }
    add_built_models(checkouts_, built_);
    return std::move(built_);
  }

 private:
  std::vector<BaseFailure>& failures() { return built_.sides.base_failures; }

  // Whether there is something that an ancestor might run in the base's place.
  bool is_broken() { return !failures().empty() || !failing_.empty(); }

  void build_head() {
    const Config& config = built_.sides.head.config;
    build(checkouts_.head, config, BuildMode::kOnce, repository_.progress());
    built_.head = list_benchmarks(checkouts_.head, config, scope_);
    if (!built_.head.failures.empty()) throw Error("{}", built_.head.failures.front().message);
    for (const Listing::Failure& failure : built_.head.without_device) {
      built_.notes.push_back("without a GPU, " + failure.message);
    }
  }

  void excuse(BaseFailure failure, const std::string& cause) {
    const Strings& lacking = checkouts_.submodules_base_lacks;
    if (!lacking.empty()) refuse_missing_submodule(lacking.front());
    failures().push_back(std::move(failure));
    causes_.push_back(cause);
  }

  void build_base(BuildMode mode) {
    failures().clear();
    causes_.clear();
    built_.base = {};
    Config config = built_.sides.base.config;
    // Or the change that raises too short a limit could not be judged.
    config.build.timeout_seconds =
        std::max(config.build.timeout_seconds, built_.sides.head.config.build.timeout_seconds);
    if (!checkouts_.revisions.base.exists())
      excuse({"*", "*", "there is no base"}, "this is the first commit");
    try {
      if (failures().empty()) build(checkouts_.base, config, mode, repository_.progress());
    } catch (const BuildFailure& failure) {
      excuse({"*", "*", "the base does not build"}, failure.what());
      if (scope_.stand_ins) rule_out_machine(failure);
    }
    if (failures().empty()) built_.base = list_beside(built_.head, checkouts_.base, config, scope_);
    for (const Listing::Failure& failure : built_.base.failures) {
      excuse(base_failure(failure), "the base does not run: " + failure.message);
    }
    // What the base cannot list, the baselines record. The head's speak for a base that has none.
    const Sides& sides = built_.sides;
    const auto& recorded =
        (sides.base.baselines.benchmarks ? sides.base : sides.head).baselines.benchmarks;
    if (!recorded) return;
    for (const auto& [id, counts] : *recorded) {
      if (sides.failure_of(id) != nullptr && scope_.has_suite(id.suite))
        built_.base.benchmarks.push_back({id, id.name});
    }
  }

  // Whatever its log says, a folder in which the head does not build either shows nothing of the
  // base.
  void rule_out_machine(const BuildFailure& failure) {
    const auto& [base, head, is_fork_point] = checkouts_.revisions;
    const std::string log = read_file_end(checkouts_.base.log(), kLargestOutput);
    repository_.progress().stage("building the head in the base's place, to rule out the machine");
    try {
      build(repository_.fill("base", repository_.clone().sources_of(head), head.commit),
            built_.sides.head.config, BuildMode::kOnce, repository_.progress());
    } catch (const BuildFailure&) {
      throw MachineFault(
          "this machine cannot even build the head a second time, so it is not known why {}",
          failure.what());
    }
    repository_.fill("base", repository_.clone().sources_of(base), base.commit).clean();
    write_file(checkouts_.base.log(), log);
  }

  void smoke_test() {
    add_unlisted(built_.base, built_.head, built_.sides.base.baselines);
    add_unlisted(built_.head, built_.base, built_.sides.head.baselines);
    const BenchmarkPairs pairs = repository_.sampler().smoke_test(
        candidates(built_.base.benchmarks, built_.head.benchmarks, built_.sides, scope_));
    std::map<BenchmarkId, const Benchmark*> bases;
    std::map<BenchmarkId, const Benchmark*> heads;
    failing_.clear();
    for (const BenchmarkPair& pair : pairs) {
      if (pair.base) bases[pair.base->id] = &*pair.base;
      if (pair.head) heads[pair.head->id] = &*pair.head;
      if (pair.head_ran() && pair.base && pair.base->program && !pair.base->ran() &&
          !is_skipped(pair.base->result, pair.policy) && !pair.base->result.blames_machine &&
          !never_ran_.contains(pair.base->id)) {
        failing_.insert(pair.base->id);
      }
    }
    for (const auto& [listing, launched] :
         {std::pair(&built_.base, &bases), {&built_.head, &heads}}) {
      for (Benchmark& benchmark : listing->benchmarks) {
        if (launched->contains(benchmark.id)) benchmark = *launched->at(benchmark.id);
      }
    }
  }

  // False if the ancestor does not build.
  bool take_from_ancestor(const std::string& commit) {
    repository_.progress().stage(fmt::format("trying {:.7} in place of the base", commit));
    Sides& sides = built_.sides;
    const Workspace workspace = repository_.fill(fmt::format("old{}", sides.stand_ins.size()),
                                                 repository_.clone().sources_of({commit}), commit);
    Strings unsaid;
    Side side = read_base(workspace.checkout(), commit, {sides.base.config, sides.head.baselines},
                          {}, unsaid);
    try {
      build(workspace, side.config, BuildMode::kRetrying, repository_.progress());
    } catch (const BuildFailure& failure) {
      if (failure.timed_out) throw;
      return false;
    }
    Listing listing = list_beside(built_.head, workspace, side.config, scope_);
    require_own_executables(built_.head, listing, "an ancestor", workspace);
    sides.stand_ins[commit] = std::move(side);
    if (!built_.stand_in && std::ranges::count(failures(), "*", &BaseFailure::suite) > 0)
      built_.stand_in.emplace(workspace);
    for (Benchmark& benchmark : listing.benchmarks) benchmark.stand_in = commit;
    replace_broken(listing);
    return true;
  }

  void replace_broken(const Listing& ancestor) {
    std::vector<BaseFailure> its_own;
    std::ranges::transform(ancestor.failures, std::back_inserter(its_own), base_failure);
    std::set<BenchmarkId> listed;
    for (const Benchmark& benchmark : ancestor.benchmarks) listed.insert(benchmark.id);
    const auto is_replaced = [&](const Benchmark& benchmark) {
      return failure_of(benchmark.id, failures()) != nullptr
                 ? failure_of(benchmark.id, its_own) == nullptr
                 : failing_.contains(benchmark.id) && listed.contains(benchmark.id);
    };
    std::erase_if(built_.base.benchmarks, is_replaced);
    std::ranges::copy_if(ancestor.benchmarks, std::back_inserter(built_.base.benchmarks),
                         is_replaced);
    for (const BenchmarkId& id : failing_) {
      if (!listed.contains(id) && failure_of(id, its_own) == nullptr) never_ran_.insert(id);
    }
    std::erase_if(its_own, [&](const BaseFailure& failure) {
      return std::ranges::none_of(failures(), [&](const BaseFailure& old) {
        return old.suite == "*" ||
               (old.suite == failure.suite && old.executable == failure.executable);
      });
    });
    failures() = std::move(its_own);
  }

  Repository& repository_;
  const Checkouts& checkouts_;
  const Scope& scope_;
  BuiltRevisions built_;
  Strings causes_;                   // of the base's failures
  std::set<BenchmarkId> failing_;    // at the base, though the head runs them
  std::set<BenchmarkId> never_ran_;  // as they were broken from the commit that added them
};

}  // namespace

BuiltRevisions build_revisions(Repository& repository, const Checkouts& checkouts,
                               const Scope& scope) {
  return RevisionBuilder(repository, checkouts, scope).build_all();
}

Strings require_own_executables(const Listing& head, const Listing& other, const std::string& name,
                                const Workspace& workspace) {
  Strings notes;
  for (const auto& [file, written] : head.files) {
    const auto twin = other.files.find(file);
    if (twin == other.files.end()) continue;
    const auto is_below = [&path = file](const fs::path& folder) {
      return path.native().starts_with(folder.native() + "/");
    };
    if (twin->second != written || is_below(workspace.placeholders().at("{repo}")) ||
        is_below(workspace.cache().root())) {
      throw Error("{} and head would both run {}, which compares nothing; build it into {{build}}",
                  name, file.string());
    }
    notes.push_back(kForInformation +
                    fmt::format("{} and head run the same file, {}", name, file.string()));
  }
  return notes;
}

}  // namespace flopgate
