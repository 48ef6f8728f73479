#include "history/bisect.hpp"
#include "text/markup.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

constexpr int kBisectionSchema = 1;

const char* word_for(Mark mark) {
  return std::array{"good", "bad", "skipped"}.at(static_cast<std::size_t>(mark));
}

const char* word_for(Bisection::Result result) {
  return std::array{"found", "range", "same", "inconclusive", "error"}.at(
      static_cast<std::size_t>(result));
}

std::string difference_text(const Difference& difference) {
  if (const auto* before = std::get_if<Count>(&difference.before)) {
    const auto& after = std::get<Count>(difference.after);
    if (*before == after) return after.digits();
    return fmt::format("{} -> {}   {}", before->digits(), after.digits(),
                       count_change_of(*before, after));
  }
  if (!difference.interval) {
    return counter_values(std::get<double>(difference.before), std::get<double>(difference.after)) +
           (difference.ratio ? "   " + format_change(*difference.ratio) : "");
  }
  return fmt::format(
      "{} -> {}   {} ({} to {})", format_nanoseconds(std::get<double>(difference.before)),
      format_nanoseconds(std::get<double>(difference.after)), format_change(*difference.ratio),
      format_change(difference.interval->low), format_change(difference.interval->high));
}

std::string bisection_headline(const Bisection& bisection) {
  switch (bisection.result) {
    case Bisection::Result::kFound:
      return "CULPRIT  " + title_of(bisection.suspects.front()) + "\n";
    case Bisection::Result::kRange:
      return fmt::format("RANGE  {}^..{}: {}\n", bisection.suspects.front().id.substr(0, kShortId),
                         bisection.suspects.back().id.substr(0, kShortId),
                         bisection.confirmation
                             ? "the commits that would tell cannot be measured"
                             : "no one commit was confirmed, so the change is gradual or noisy");
    case Bisection::Result::kNoChange:
      return bisection.overall && bisection.overall->interval->high < 1
                 ? "NO CULPRIT  the bad commit is quicker than the good one\n"
                 : "NO CULPRIT  good and bad do not differ beyond the tolerance (see "
                   "--tolerance)\n";
    case Bisection::Result::kUndecided:
      return "NO CULPRIT  the samples cannot tell whether good and bad differ\n";
    case Bisection::Result::kError:
      break;
  }
  return "";
}

void add_difference(JsonWriter& json, const Difference& difference) {
  json.field("base", difference.before).field("head", difference.after);
  json.field("ratio", difference.ratio).field("interval", difference.interval);
}

}  // namespace

std::string bisection_terminal(const Bisection& bisection) {
  std::string text = bisection_headline(bisection);
  const bool is_found = bisection.result == Bisection::Result::kFound;
  if (bisection.overall) {
    text += fmt::format("{}{}  {}\n  from good to bad:    {}\n", name_of(bisection.metric),
                        bisection.counter.empty() ? "" : " " + bisection.counter,
                        bisection.id->name, difference_text(*bisection.overall));
  }
  if (bisection.confirmation) {
    text += fmt::format("  {:21}{}\n", is_found ? "against its parent:" : "across the range:",
                        difference_text(*bisection.confirmation));
  }
  if (bisection.culprits.size() > 1) text += "\nCauses\n";
  for (const auto& [commit, difference, accepted] : bisection.culprits) {
    if (bisection.culprits.size() > 1)
      text += fmt::format("  {}\n    {}\n", title_of(commit), difference_text(difference));
    if (!accepted.empty()) text += "    accepted, " + accepted + "\n";
  }
  if (bisection.result == Bisection::Result::kRange) {
    text += "\nSuspects\n";
    for (const HistoryCommit& commit : bisection.suspects) text += "  " + title_of(commit) + "\n";
  }
  if (!bisection.steps.empty()) text += "\nSteps\n";
  for (const auto& [commit, mark, difference] : bisection.steps) {
    text += fmt::format("  {:9}{}\n           {}\n", word_for(mark), title_of(commit),
                        mark == Mark::kSkipped ? commit.failure : difference_text(difference));
  }
  if (!bisection.notes.empty()) text += "\nNotes\n  " + join(bisection.notes, "\n  ") + "\n";
  return inert_in_logs(text);
}

std::string bisection_json(const Bisection& bisection) {
  JsonWriter json({.digits = 7});
  const auto unless_empty = [](const std::string& id) {
    return id.empty() ? std::nullopt : std::optional(id);
  };
  return json.document([&] {
    const bool is_found = bisection.result == Bisection::Result::kFound;
    json.field("schema", kBisectionSchema).field("result", word_for(bisection.result));
    json.field("culprit", unless_empty(is_found ? bisection.suspects.front().id : ""));
    json.list("suspects", bisection.suspects, &HistoryCommit::id);
    json.field("good", unless_empty(bisection.good)).field("bad", unless_empty(bisection.bad));
    if (bisection.overall) {
      add_fields(json, *bisection.id);
      json.field("metric", name_of(bisection.metric)).optional_field("counter", bisection.counter);
      json.field("overall", [&] { add_difference(json, *bisection.overall); });
    }
    if (bisection.confirmation) {
      json.field("confirmation", [&] { add_difference(json, *bisection.confirmation); });
    }
    json.objects("causes", bisection.culprits, [&](const Culprit& culprit) {
      json.field("commit", culprit.commit.id).optional_field("accepted", culprit.accepted);
      add_difference(json, culprit.difference);
    });
    json.objects("steps", bisection.steps, [&](const BisectionStep& step) {
      json.field("commit", step.commit.id).field("mark", word_for(step.mark));
      add_difference(json, step.difference);
      if (step.mark == Mark::kSkipped) json.field("failure", step.commit.failure);
    });
    json.field("notes", bisection.notes).field("errors", bisection.errors);
  });
}

}  // namespace flopgate
