#include "judge/judge.hpp"
#include "stages/stages.hpp"

namespace flopgate {
namespace {

std::vector<fs::path> with_path(std::vector<fs::path> paths, const fs::path& more) {
  paths.push_back(more);
  return paths;
}

template <typename Step>
auto blaming_the_clone(Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw CheckoutFailure("{}", error.what());
  }
}

// A stray log is enough to make HEAD the base, which leaves the last commit unjudged.
Strings notes_on_narrow_base(const Revisions& revisions, const Strings& changes) {
  if (!revisions.base.commit || revisions.base.commit != revisions.head.commit) return {};
  if (changes.empty() || !revisions.head.is_working_tree)
    return {"base and head are the same commit"};
  if (!std::ranges::all_of(changes,
                           [](const std::string& line) { return line.starts_with("?? "); }))
    return {};
  return {
      fmt::format("the head differs from the base only by untracked files, such as {}; to judge "
                  "the last commit, add --base HEAD~1",
                  changes.front().substr(3))};
}

Checkouts fill_both(Repository& repository, const Revisions& revisions) {
  Clone& clone = repository.clone();
  Strings notes = notes_on_narrow_base(revisions, clone.changes());
  const Sources head = clone.head_sources(revisions.head);
  const Workspace head_folders = repository.fill("head", head, revisions.head.commit);
  for (const std::string& path : head.missing_submodules) {
    notes.push_back(
        kForInformation +
        fmt::format("submodule {} is not in this clone and was left empty; if the build needs "
                    "it, run: git submodule update --init --recursive",
                    path));
  }
  const Sources base = revisions.base.exists() ? clone.sources_of(revisions.base) : Sources();
  Checkouts checkouts{revisions, head_folders,
                      repository.fill("base", base, revisions.base.commit)};
  checkouts.notes = std::move(notes);
  for (const std::string& path : base.missing_submodules) {
    const auto below = head.files.lower_bound(path + "/");
    if (below != head.files.end() && below->first.starts_with(path + "/"))
      refuse_missing_submodule(path);
    // That matters only if the base turns out to need it.
    if (std::ranges::count(head.missing_submodules, path) == 0)
      checkouts.submodules_base_lacks.push_back(path);
  }
  return checkouts;
}

Side read_head(const fs::path& checkout, const Scope& scope) {
  if (!fs::exists(checkout / kConfigFile)) {
    if (scope.spare_config) return {*scope.spare_config};
    throw Error(
        "the head has no {} at the repository's root. Run flopgate init, or write one like this, "
        "and see that git does not ignore it:\n"
        "[build]\n"
        "commands = [\"cmake -S . -B {{build}} -DCMAKE_BUILD_TYPE=Release\", "
        "\"cmake --build {{build}}\"]\n"
        "[[suite]]\n"
        "name = \"main\"\n"
        "executable = \"{{build}}/my_bench\"",
        kConfigFile);
  }
  Side head{read_config(checkout / kConfigFile, kConfigFile)};
  if (head.config.suites.empty() && head.config.models.empty()) {
    throw Error("{} has no [[suite]] and no [[model]], so nothing is compared", kConfigFile);
  }
  head.baselines = read_baselines(checkout);
  return head;
}

// Or a change that fixes the base's config could set its own policy.
std::optional<Config> ancestors_config(const Repository& repository,
                                       std::optional<std::string> commit) {
  for (std::size_t tried = 0; commit && tried < kMostStandIns; ++tried) {
    commit = repository.parent_of(*commit);
    const auto text =
        commit ? Git{repository.root()}.answer({"cat-file", "blob", *commit + ":" + kConfigFile})
               : commit;
    if (!text) break;
    try {
      return parse_config(*text, fmt::format("{:.7}'s {}", *commit, kConfigFile));
    } catch (const Error&) {
      continue;
    }
  }
  return std::nullopt;
}

void add_reference(Checkouts& checkouts, Repository& repository, const std::string& commit,
                   std::size_t number) {
  try {
    if (number > kMostMovedReferences) {
      throw Error("baselines/references/ names more than {} commits", kMostMovedReferences);
    }
    repository.clone().require(commit);
    checkouts.references.emplace(
        commit, repository.fill(number == 0 ? "reference" : fmt::format("ref{}", number),
                                repository.clone().sources_of({commit}), commit));
  } catch (const Error& error) {
    // Passing in silence would switch drift off for good.
    const Sides& sides = checkouts.sides;
    const bool matters = std::ranges::count(references_in(sides.head.baselines), commit) > 0 &&
                         sides.base.config.drift.fail != DriftFailure::kNever;
    (matters ? checkouts.errors : checkouts.notes)
        .push_back(fmt::format("drift is not measured without its reference (if that is gone for "
                               "good, run: flopgate accept --reference REV): {}",
                               error.what()));
  }
}

}  // namespace

Repository::Repository(const std::vector<fs::path>& outputs)
    : root_(find_repository(fs::current_path())),
      cache_(root_, progress_),
      event_(event_about(root_)),
      clone_(root_, event_, with_path(outputs, cache_.root()), cache_.stage()) {
  conceal_own_secrets();
  progress_.stage("checking out");
}

Revisions Repository::choose(const RevisionRequest& request) const {
  return blaming_the_clone([&] { return clone_.choose(request); });
}

std::optional<std::string> Repository::parent_of(const std::string& commit) const {
  try {
    std::optional<std::string> parent = Commits(root_).first_parent(commit);
    if (parent) clone_.require(*parent);
    return parent;
  } catch (const Error& error) {
    throw CheckoutFailure("the base is broken, so an ancestor must stand in, but {}", error.what());
  }
}

Workspace Repository::fill(const std::string& side, const Sources& sources,
                           const std::optional<std::string>& commit) const {
  Workspace workspace(cache_, side, root_, environment_for_commits());
  workspace.update(sources, commit);
  return workspace;
}

Strings Repository::hide_credentials() {
  Strings advice = event_ ? credentials_.emplace(root_).advice() : Strings();
  if (event_ && event_->pull_request && current_forge().token()) {
    advice.push_back(
        fmt::format("this step has a token, which the build could read from the step's shell; "
                    "give {} only to an earlier step that runs flopgate fetch",
                    current_forge().words().token_variable));
  }
  if (const Strings secrets = withheld_secrets(); !secrets.empty()) {
    advice.push_back(
        kForInformation +
        "withheld from builds and benchmarks, as their names mark secrets: " + join(secrets, ", "));
  }
  return advice;
}

void refuse_missing_submodule(const std::string& path) {
  throw CheckoutFailure(
      "the base needs a commit of submodule {} that this clone lacks; fetch it (flopgate fetch, "
      "git -C {} fetch --unshallow, or git submodule update --init at the base)",
      path, shell_word(path));
}

Side read_base(const fs::path& checkout, const std::string& commit, const Side& otherwise,
               const std::function<std::optional<Config>()>& earlier, Strings& notes) {
  Side base{otherwise.config};
  try {
    if (fs::exists(checkout / kConfigFile)) {
      base.config = read_config(checkout / kConfigFile, fmt::format("the base's {}", kConfigFile));
    }
  } catch (const Error& error) {
    const std::optional<Config> found = earlier ? earlier() : std::nullopt;
    base.config = found.value_or(otherwise.config);
    notes.push_back(fmt::format("{} {} serves for the base, because of {}",
                                found ? "an ancestor's" : "the head's", kConfigFile, error.what()));
  }
  std::map<std::string, std::string> damage;
  Baselines& baselines = base.baselines = read_baselines(checkout, &damage);
  for (const auto& [file, why] : damage)
    notes.push_back(fmt::format("the base's {} is left out: {}", file, why));
  const auto is_damaged = [&](const char* kind) {
    return std::ranges::any_of(damage,
                               [&](auto& one) { return is_baseline_of_kind(one.first, kind); });
  };
  baselines.timings_are_lost = is_damaged("timings");
  if (is_damaged("accepted")) {
    // Any of the head's permissions may be spent, but for those made on this very base.
    baselines.allowances = otherwise.baselines.allowances;
    baselines.slowdowns = otherwise.baselines.slowdowns;
    baselines.removals = otherwise.baselines.removals;
    baselines.rises = otherwise.baselines.rises;
    std::erase_if(baselines.allowances,
                  [&](const auto& a) { return a.first.base_commit == commit; });
    std::erase_if(baselines.removals, [&](const Removal& r) { return r.base_commit == commit; });
    std::erase_if(baselines.rises, [&](const Rise& r) { return r.base_commit == commit; });
  }
  return base;
}

Checkouts check_out(Repository& repository, const Revisions& revisions, const Scope& scope) {
  Checkouts checkouts = blaming_the_clone([&] { return fill_both(repository, revisions); });
  Sides& sides = checkouts.sides;
  sides.base_commit = revisions.base.commit.value_or("");
  sides.head = read_head(checkouts.head.checkout(), scope);
  sides.base = read_base(
      checkouts.base.checkout(), sides.base_commit, sides.head,
      [&] { return ancestors_config(repository, revisions.base.commit); }, checkouts.notes);
  if (scope.drift && !sides.head.config.suites.empty()) {
    const Strings commits = references_in(references_of(sides));
    for (std::size_t i = 0; i < commits.size(); ++i)
      add_reference(checkouts, repository, commits[i], i);
  }
  append(checkouts.notes, repository.hide_credentials());

  Strings suites;
  for (const Side* side : {&sides.base, &sides.head}) {
    for (const Suite& suite : side->config.suites) suites.push_back(suite.name);
    if (!side->config.models.empty()) suites.emplace_back(kModelSuite);
  }
  require_matches("--suite", scope.suites, suites);
  const auto names_a_model = [](const Rule& rule) { return rule.model.has_value(); };
  if (scope.has_suite(kModelSuite) || std::ranges::any_of(sides.head.config.rules, names_a_model))
    checkouts.models = read_models(checkouts);
  return checkouts;
}

}  // namespace flopgate
