#include "render/causes.hpp"

#include <fmt/format.h>

#include <cmath>

#include "render/render.hpp"
#include "render/report_view.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

std::string_view activity_words(Activity activity) {
  constexpr std::array kWords = {"", ", in the kernel", ", waiting"};
  return kWords.at(static_cast<std::size_t>(activity));
}

std::string place_of(const Cause& cause) {
  std::string text = short_function_name(cause.function) + (cause.changed ? " (changed)" : "");
  if (!cause.callee.empty()) text += ", calling " + short_function_name(cause.callee);
  text += activity_words(cause.activity);
  if (!cause.file.empty()) text += fmt::format(", at {}:{}", printable(cause.file), cause.line);
  if (!cause.inlined.empty()) text += " in the inlined " + short_function_name(cause.inlined);
  return text;
}

}  // namespace

std::string SharedCause::effect(std::string (*quote)(std::string_view)) const {
  Strings names;
  for (const std::string& name : benchmarks) names.push_back(quote(name));
  std::string text = "slows " + join(names, ", ");
  if (relatives > 0) text += fmt::format(" and probably {} more of that kind", relatives);
  return text;
}

std::vector<SharedCause> shared_causes(const Report& report) {
  std::vector<const Check*> slower;
  for (const Check& check : report.checks) {
    if (check.metric == Metric::kTime && check.status == Status::kWorse) slower.push_back(&check);
  }
  std::ranges::stable_sort(slower, std::greater(), [](const Check* check) { return check->ratio; });
  constexpr std::size_t kMostNamed = 10;
  std::vector<SharedCause> all;
  std::map<BenchmarkId, std::size_t> of_family;
  std::map<std::pair<std::string, Activity>, std::size_t> of_function;
  for (const Check* check : slower) {
    if (check->causes.empty()) continue;
    const Cause& first = check->causes.front();
    const auto [found, is_new] =
        of_function.try_emplace({first.function, first.activity}, all.size());
    if (is_new) {
      all.push_back(
          {.function = short_function_name(first.function), .lines = cause_lines(*check)});
    }
    SharedCause& shared = all[found->second];
    if (shared.benchmarks.size() < kMostNamed) {
      shared.benchmarks.push_back(printable(check->id.numbered_name()));
    } else {
      ++shared.relatives;
    }
    of_family.emplace(check->id.family(), found->second);
  }
  for (const Check* check : slower) {
    const auto family = of_family.find(check->id.family());
    const bool is_profiled = !check->stacks.empty() || !check->causes.empty();
    if (!is_profiled && family != of_family.end()) ++all[family->second].relatives;
  }
  return all;
}

Strings cause_lines(const Check& check) {
  Strings lines;
  for (const Cause& cause : check.causes) {
    const double gain = cause.head - cause.base;
    const std::string amount =
        check.metric == Metric::kTime
            ? fmt::format("{:.0f}% (+{})", 100 * cause.share, format_nanoseconds(gain))
            : fmt::format("{:+.10g} {} ({:.10g} -> {:.10g})", gain,
                          check.metric == Metric::kAllocations ? "allocations" : "bytes",
                          cause.base, cause.head);
    lines.push_back(replace_all(amount, "+1 allocations", "+1 allocation") + " in " +
                    place_of(cause));
  }
  return lines;
}

std::string render_stacks(const Report& report) {
  const auto frame = [](const std::string& name) { return replace_all(printable(name), ";", ","); };
  std::string text;
  for (const Check& check : report.checks) {
    for (const StackChange& stack : check.stacks) {
      std::string frames;
      for (const std::string& function : stack.functions) frames += ";" + frame(function);
      for (const auto& [side, nanoseconds] :
           {std::pair("base", stack.base), {"head", stack.head}}) {
        const double picoseconds = std::round(1000 * nanoseconds);
        if (picoseconds <= 0) continue;
        text += fmt::format("{};{}{} {:.0f}\n", side, frame(check.id.numbered_name()), frames,
                            picoseconds);
      }
    }
  }
  return text;
}

}  // namespace flopgate
