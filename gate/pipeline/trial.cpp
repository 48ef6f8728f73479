#include "pipeline/trial.hpp"

#include <algorithm>

#include "repo/build.hpp"
#include "store/baseline_files.hpp"
#include "text/glob.hpp"
#include "verdict/pairing.hpp"

namespace flopgate {
namespace {

constexpr std::uint64_t kLargestConfig = 1 << 20;

void append(std::vector<Benchmark>& all, std::vector<Benchmark> more) {
  std::ranges::move(more, std::back_inserter(all));
}

[[noreturn]] void refuse_missing_submodule(const std::string& path) {
  throw Error(
      "the base needs a commit of submodule {} that this clone lacks; fetch it (git -C {} fetch "
      "--unshallow, or git submodule update --init at the base)",
      path, shell_word(path));
}

Config read_head_config(const fs::path& checkout) {
  if (!fs::exists(checkout / kConfigFile)) {
    throw Error(
        "the head has no {} at the repository's root. Write one like this, and see that git does "
        "not ignore it:\n"
        "[build]\n"
        "commands = [\"cmake -S . -B {{build}} -DCMAKE_BUILD_TYPE=Release\", "
        "\"cmake --build {{build}}\"]\n"
        "[[suite]]\n"
        "name = \"main\"\n"
        "executable = \"{{build}}/my_bench\"",
        kConfigFile);
  }
  Config config = read_config(checkout / kConfigFile, kConfigFile);
  if (config.suites.empty())
    throw Error("{} has no [[suite]], so nothing is compared", kConfigFile);
  return config;
}

}  // namespace

Config read_config(const fs::path& path, const std::string& name) {
  return parse_config(read_file(path, kLargestConfig), name);
}

bool Scope::has_suite(const std::string& suite) const {
  return suites.empty() || any_glob_matches(suites, suite);
}

bool Scope::has_name(const std::string& name) const {
  return filters.empty() || any_glob_matches(filters, name);
}

Trial::Trial(Scope scope, Report& report, Progress& progress)
    : scope_(std::move(scope)),
      root_(find_repository(fs::current_path())),
      cache_(root_, progress),
      base_(cache_, "base", root_),
      head_(cache_, "head", root_),
      harnesses_{Harness(base_), Harness(head_)} {
  progress.stage("checking out");
  check_out(report);
  sides_.head = {read_head_config(head_.checkout()), read_baselines(head_.checkout())};
  read_base(report);
  const auto is_asked_for = [&](const Suite& suite) { return scope_.has_suite(suite.name); };
  if (std::ranges::none_of(sides_.head.config.suites, is_asked_for) &&
      std::ranges::none_of(sides_.base.config.suites, is_asked_for)) {
    throw Error("nothing was compared: no suite matches --suite {}", join(scope_.suites, ", "));
  }

  build(head_, sides_.head.config, progress);
  std::vector<Benchmark> head = list_head();
  std::vector<Benchmark> base = list_base(report, progress);
  select(std::move(base), std::move(head), progress);
}

void Trial::check_out(Report& report) {
  std::vector<fs::path> not_sources = scope_.outputs;
  not_sources.push_back(cache_.root());
  const fs::path stage = cache_.folder() / "stage";
  SourceReader reader(root_, not_sources, stage);
  revisions_ = choose_revisions(root_, scope_.revisions, reader.has_changes());
  const auto& [base, head, is_fork_point] = revisions_;
  report.base = {base.description, base.commit.value_or("")};
  report.head = {head.description, head.commit.value_or("")};
  sides_.base_commit = report.base.commit;

  const Sources sources =
      head.is_working_tree ? reader.working_tree() : reader.commit(*head.commit);
  head_.update(sources, head.commit);
  for (const std::string& path : sources.missing_submodules) {
    report.notes.push_back(fmt::format(
        "submodule {} is not in this clone and was left empty; if the build needs it, run: git "
        "submodule update --init --recursive",
        path));
  }
  if (base.commit) {
    const Sources base_sources = reader.commit(*base.commit);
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
  remove_tree(stage);
}

// What the base cannot say of itself, the head says for it.
void Trial::read_base(Report& report) {
  sides_.base.config = sides_.head.config;
  if (!revisions_.base.commit) return;
  try {
    if (fs::exists(base_.checkout() / kConfigFile)) {
      sides_.base.config =
          read_config(base_.checkout() / kConfigFile, fmt::format("the base's {}", kConfigFile));
    }
  } catch (const Error& error) {
    report.notes.push_back(fmt::format("the head's {} serves for both sides, because of {}",
                                       kConfigFile, error.what()));
  }
  try {
    sides_.base.baselines = read_baselines(base_.checkout());
  } catch (const Error& error) {
    report.notes.push_back(fmt::format("the base's baselines are left out: {}", error.what()));
  }
}

std::vector<Benchmark> Trial::list_head() {
  std::vector<Benchmark> benchmarks;
  for (const Suite& suite : sides_.head.config.suites) {
    if (scope_.has_suite(suite.name)) append(benchmarks, harnesses_.head.list(suite));
  }
  for (const Benchmark& benchmark : benchmarks) listed_by_head_.insert(benchmark.id);
  return benchmarks;
}

std::vector<Benchmark> Trial::list_base(Report& report, Progress& progress) {
  if (!revisions_.base.commit) {
    break_all_suites("this is the first commit, so there is no base to time it against");
    return stand_ins(sides_);
  }
  const auto excuse = [&](const Error& error) {
    if (!missing_from_base_.empty()) refuse_missing_submodule(missing_from_base_.front());
    report.notes.push_back(fmt::format("the stored baselines alone judge, as {}", error.what()));
  };
  try {
    build(base_, sides_.base.config, progress);
  } catch (const Error& error) {
    excuse(error);
    break_all_suites("the base does not build");
    return stand_ins(sides_);
  }
  std::vector<Benchmark> benchmarks;
  for (const Suite& suite : sides_.base.config.suites) {
    try {
      if (scope_.has_suite(suite.name)) append(benchmarks, harnesses_.base.list(suite));
    } catch (const Error& error) {
      excuse(Error("the base does not run: {}", error.what()));
      sides_.broken_suites[suite.name] = "the base does not run this suite";
    }
  }
  append(benchmarks, stand_ins(sides_));
  return benchmarks;
}

void Trial::break_all_suites(const std::string& reason) {
  const auto mark = [&](const std::string& suite) {
    if (scope_.has_suite(suite)) sides_.broken_suites[suite] = reason;
  };
  for (const Side* side : {&sides_.base, &sides_.head}) {
    for (const Suite& suite : side->config.suites) mark(suite.name);
    if (!side->baselines.benchmarks) continue;
    for (const auto& [id, counts] : *side->baselines.benchmarks) mark(id.suite);
  }
}

void Trial::select(std::vector<Benchmark> base, std::vector<Benchmark> head, Progress& progress) {
  const auto on_a_side = [](const Subject& subject, const auto& holds) {
    return (subject.base && holds(*subject.base)) || (subject.head && holds(*subject.head));
  };
  const auto is_asked_for = [&](const Benchmark& benchmark) {
    return scope_.has_name(benchmark.id.name) || scope_.has_name(benchmark.listed_name);
  };
  const auto may_be_asked_for = [&](const Benchmark& benchmark) {
    return is_asked_for(benchmark) || is_identified_by_label(benchmark, sides_);
  };

  subjects_ = pair_up(std::move(base), std::move(head), sides_);
  std::erase_if(subjects_, [&](const Subject& subject) {
    return !subject.policy.selected || !on_a_side(subject, may_be_asked_for);
  });
  survey(subjects_, sides_, harnesses_, progress);
  subjects_ = pair_by_label(std::move(subjects_), sides_);
  std::erase_if(subjects_, [&](const Subject& s) { return !on_a_side(s, is_asked_for); });
}

}  // namespace flopgate
