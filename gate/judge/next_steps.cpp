#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/accept.hpp"
#include "judge/checks.hpp"
#include "text/glob.hpp"
#include "text/shell.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

// What the advice is built from, each with the options that pick the base.
struct Commands {
  std::string check = "flopgate check";
  std::string accept = "flopgate accept";
};

Commands commands_for(const Evidence& evidence) {
  Commands commands;
  if (!evidence.base_argument.empty()) {
    commands.check += " --base " + evidence.base_argument;
    commands.accept += " --base " + evidence.base_argument;
  }
  if (!evidence.head_argument.empty()) commands.check += " --head " + evidence.head_argument;
  if (evidence.against_stored) commands.check += " --against stored";
  for (const std::string& option : evidence.selection.options()) commands.accept += " " + option;
  return commands;
}

constexpr const char* kIfIntended = "if it is intended, commit the result of";

std::string only(const Check& check) {
  return shell_word(glob_escape(check.id.name));
}

// The change with the tolerance on top, so that the next measurement fits too.
std::string room_for(const Check& check) {
  constexpr double kLeastRoom = 0.02;
  const double room = 1 + std::max(check.tolerance.value_or(0), kLeastRoom);
  const auto* base = std::get_if<double>(&check.base);
  const auto* head = std::get_if<double>(&check.head);
  std::vector<double> ratios = {check.ratio.value_or(base == nullptr ? 1 : 0)};
  // Room for the estimate alone would leave it as undecided as it is.
  if (check.status == Status::kInconclusive && check.interval) {
    ratios = {check.interval->low, check.interval->high};
  }
  const auto [least, most] = std::ranges::minmax(ratios);
  if (least > 0 && std::isfinite(1 / least)) {
    return fmt::format("--by {:.0f}%", std::ceil((std::max(most, 1 / least) * room - 1) * 100));
  }
  // From, to or across zero there is no ratio.
  const double spread = std::abs(*base) * std::max(1 - least, most - 1);
  return fmt::format("--amount {:.3g}",
                     std::max(std::abs(*head - *base), check.ratio ? spread : 0) * room);
}

// The change then has nothing in common with the base, which no acceptance can make a pass.
bool replaces_everything(const Report& report) {
  return !report.shard && std::ranges::all_of(report.checks, [](const Check& check) {
    return check.status == Status::kRemoved || check.status == Status::kAdded ||
           check.status == Status::kSkipped;
  });
}

bool needs_advice(const Check& check) {
  Check binding = check;
  binding.advisory = false;
  return check.status == Status::kError || fails_gate(binding, true);
}

// The base, as that outlives a squash or a rebase of the change.
std::string next_reference(const Report& report) {
  const std::string& base = report.base.commit;
  return base.empty() || base == report.reference.commit ? "HEAD" : base.substr(0, 12);
}

std::string permission_command(const std::string& accept, const std::string& glob,
                               const Check& worst) {
  const std::string counter =
      worst.counter.empty() ? "" : " --counter " + shell_word(printable(worst.counter));
  return fmt::format("{} --slower {}{} {} --reason '{}'", accept, shell_word(glob), counter,
                     room_for(worst), kReasonToFillIn);
}

NextStep permission_for(const Check& check, const std::string& accept) {
  if (check.method == "stored" && check.status != Status::kInconclusive) {
    return {kIfIntended, accept + " --timings"};
  }
  return {kIfIntended, permission_command(accept, glob_escape(check.id.name), check)};
}

// "gemm/*" for "gemm/m:64", and "Sort<*" for "Sort<int>/8".
std::string family_glob(const Check& check) {
  const std::size_t end = check.id.name.find_first_of("/<");
  if (end == std::string::npos) return glob_escape(check.id.name);
  return glob_escape(check.id.name.substr(0, end + 1)) + "*";
}

// Where several of a family are worse in one way, one command accepts them all.
void add_family_steps(Report& report, const Commands& commands) {
  std::map<std::tuple<std::string, Metric, std::string>, std::vector<Check*>> families;
  for (Check& check : report.checks) {
    if (check.status == Status::kWorse && is_noisy(check) && check.ratio > 0 &&
        check.method != "stored") {
      families[{family_glob(check), check.metric, check.counter}].push_back(&check);
    }
  }
  for (const auto& [key, checks] : families) {
    if (checks.size() < 2) continue;
    const std::string& glob = std::get<0>(key);
    const Check& worst = **std::ranges::max_element(
        checks, {}, [](const Check* check) { return std::abs(std::log(*check->ratio)); });
    const NextStep step{
        fmt::format("to accept all {} of its family, commit the result of", checks.size()),
        worst.metric == Metric::kDrift ? fmt::format("{} --reference {} --for {}", commands.accept,
                                                     next_reference(report), shell_word(glob))
                                       : permission_command(commands.accept, glob, worst)};
    for (Check* check : checks) check->next.insert(check->next.end() - 1, step);
  }
}

std::vector<NextStep> steps_for_drift(const Check& check, const Commands& commands,
                                      const Report& report, const DriftEvidence& drift) {
  constexpr double kLeastRest = 1.01;
  const std::string move = commands.accept + " --reference " + next_reference(report);
  if (!check.ratio) return {{"to measure from a later commit, commit the result of", move}};
  const std::string filter = " --filter " + only(check);
  std::vector<NextStep> steps = {{"to reproduce it", commands.check + filter}};
  const auto past = drift.past.find(check.id);
  if (check.commits.empty() && check.ratio_before > kLeastRest && past != drift.past.end() &&
      past->second.reference != report.base.commit) {
    steps.insert(steps.begin(), {"to have the commits that hold the rest listed here, run",
                                 fmt::format("flopgate record {:.12}..{:.12}{}",
                                             past->second.reference, report.base.commit, filter)});
  }
  steps.push_back(
      {"to accept its drift so far, commit the result of", move + " --for " + only(check)});
  return steps;
}

// Where the change's own slowdown makes the drift, its permission settles both. Moving the
// reference would settle neither.
void share_steps_with_drift(Report& report) {
  std::map<BenchmarkId, NextStep> permissions;
  for (const Check& check : report.checks) {
    if (check.metric == Metric::kTime && check.status == Status::kWorse && !check.next.empty())
      permissions.emplace(check.id, check.next.back());
  }
  for (Check& check : report.checks) {
    if (check.metric == Metric::kDrift && !check.next.empty() && permissions.contains(check.id) &&
        check.ratio_before && *check.ratio_before <= 1 + check.tolerance.value_or(0)) {
      check.next = {permissions.at(check.id)};
    }
  }
}

// A benchmark that seems renamed is offered its alias first, and no plain `accept`.
void add_rename_steps(Report& report, const Evidence& evidence, const Commands& commands) {
  std::map<BenchmarkId, Rename> renames;
  for (const Rename& rename : likely_renames(evidence.benchmarks))
    renames.emplace(rename.from->id, rename);
  const bool may_drop = !evidence.sides.are_files && !replaces_everything(report);
  for (Check& check : report.checks) {
    const auto found = renames.find(check.id);
    if (check.status != Status::kRemoved || found == renames.end()) continue;
    check.add_detail(describe(found->second));
    const NextStep alias{"if so, keep its comparison with an alias", alias_command(found->second)};
    if (!evidence.sides.are_files) check.next.clear();
    check.next.insert(check.next.begin(), alias);
    if (may_drop) {
      check.next.push_back({"if it is gone for good, commit the result of",
                            commands.accept + " --drop " + shell_word(found->second.alias)});
    }
  }
}

std::vector<NextStep> steps_for(const Check& check, const Commands& commands, const Report& report,
                                const DriftEvidence& drift, bool needs_alias) {
  const std::string again = fmt::format("{} --filter {}", commands.check, only(check));
  const std::string& accept = commands.accept;
  if (check.status == Status::kError && check.samples > 0 && check.metric != Metric::kDrift) {
    return {{"with a larger budget, run", again}, permission_for(check, accept)};
  }
  if (check.status == Status::kError) return {{"fix it, then run", again}};
  if (check.metric == Metric::kDrift) return steps_for_drift(check, commands, report, drift);
  if (check.expected && check.metric == Metric::kExecutedFlops) {
    return {{"correct the kernel or the formula, then run", again}};
  }
  if (check.expected && check.id.executable.empty()) {
    return {
        {"correct the calculator, or give the model its convention with pairs, then run", again}};
  }
  if (check.expected) return {{"correct the counter or the formula, then run", accept}};
  if (check.status == Status::kInconclusive && !report.strict) {
    return {{"to measure it by itself", again}};
  }
  if (needs_alias) {
    return {{"nothing else is compared, so give its successor a rule with an alias, then run",
             commands.check}};
  }
  const bool is_remapped =
      check.status == Status::kChanged && check.metric == Metric::kTime && check.ratio;
  if (check.status == Status::kRemoved || !is_noisy(check) || is_remapped)
    return {{kIfIntended, accept}};
  return {{"to reproduce it", again}, permission_for(check, accept)};
}

NextStep step_for_files(const Check& check, const Report& report) {
  const std::string compare =
      "flopgate compare" + shell_arguments({report.base.description, report.head.description});
  if (check.status == Status::kRemoved && check.metric == Metric::kTime) {
    return {"if it was renamed, give it a rule with an alias and run",
            compare + " --config flopgate.toml"};
  }
  if (check.status == Status::kError || !is_noisy(check))
    return {"fix it, make the file again and run", compare};
  return {"to measure it in pairs, in the repository", "flopgate check --filter " + only(check)};
}

}  // namespace

void add_next_steps(Report& report, const Evidence& evidence) {
  const Commands commands = commands_for(evidence);
  const bool needs_alias = evidence.selection.options().empty() && replaces_everything(report);
  for (Check& check : report.checks) {
    if (!needs_advice(check)) continue;
    check.next = evidence.sides.are_files
                     ? std::vector{step_for_files(check, report)}
                     : steps_for(check, commands, report, evidence.drift, needs_alias);
  }
  add_rename_steps(report, evidence, commands);
  if (evidence.sides.are_files) return;
  add_family_steps(report, commands);
  share_steps_with_drift(report);
}

}  // namespace flopgate
