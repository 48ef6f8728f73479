#include <fmt/color.h>

#include "render/render.hpp"
#include "render/report_view.hpp"
#include "text/markup.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kRowsPerSection = 40;

class TerminalWriter {
 public:
  explicit TerminalWriter(const TerminalStyle& style) : style_(style) {}

  std::string write(const Report& report) {
    const ReportView view = view_of(report);
    const Verdict verdict = verdict_of(report);
    const bool passes = verdict == Verdict::kPass;
    line("{}  {}",
         paint(passes ? "PASS" : (verdict == Verdict::kFail ? "FAIL" : "ERROR"),
               fmt::emphasis::bold |
                   fg(passes ? fmt::terminal_color::green : fmt::terminal_color::red)),
         view.summary);
    if (!view.head.empty()) line("base: {}    head: {}", view.base, view.head);
    if (!view.reference.empty()) line("drift since: {}", view.reference);
    messages("Could not judge", report.errors);
    for (const auto& [section, rows] : view.sections) {
      if (section == Section::kRest && !style_.verbose) continue;
      list(title_of(section), rows, section <= Section::kFailures);
    }
    if (!view.causes.empty()) heading(kCausesTitle);
    for (const SharedCause& cause : view.causes) {
      line("  {} {}", cause.function, cause.effect(printable));
      for (const std::string& function : cause.lines) line("      {}", function);
    }
    messages(kDescriptionTitle, describe_changes(report.description_changes));
    messages(kPolicyTitle, describe_changes(report.policy_changes));
    messages("Notes", report.notes);
    if (!view.rest.empty() && !style_.verbose) line("\n{} (--verbose lists them)", view.rest);
    return inert_in_logs(text_);
  }

  std::string write_acceptance(const Strings& files, const Report& report) {
    if (files.empty()) {
      line("The baselines are up to date.");
    } else {
      line("Wrote {}. Commit {} with your change.", join(files, " and "),
           files.size() == 1 ? "it" : "them");
    }
    for (const auto& [section, rows] : view_of(report).sections) {
      if (section == Section::kAccepted) list(title_of(section), rows, false);
      if (section == Section::kFailures) {
        list("A check will still fail these, as they contradict their analytical count", rows,
             true);
      }
    }
    messages("Notes", report.notes);
    return inert_in_logs(text_);
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  std::string paint(std::string_view text, fmt::text_style style) const {
    return style_.colour ? fmt::format(style, "{}", text) : std::string(text);
  }

  void heading(std::string_view title) { line("\n{}", paint(title, fmt::emphasis::bold)); }

  void quote(const std::string& log) {
    for (const std::string& logged : split(log, '\n')) line("    | {}", logged);
  }

  void messages(std::string_view title, const Strings& all) {
    if (!all.empty()) heading(title);
    for (const std::string& message : all) {
      const auto [first, log] = split_message(message);
      line("  {}", first);
      quote(log);
    }
  }

  void list(std::string_view title, const std::vector<Row>& rows, bool urgent) {
    heading(title);
    const std::size_t shown = style_.verbose ? rows.size() : std::min(rows.size(), kRowsPerSection);
    for (std::size_t i = 0; i < shown; ++i) entry(rows[i], urgent);
    if (shown < rows.size()) line("  and {} more (--verbose lists them)", rows.size() - shown);
  }

  void entry(const Row& row, bool urgent) {
    line("  {}  {}  {}", urgent ? paint(row.status, fg(fmt::terminal_color::red)) : row.status,
         row.metric, row.name);
    Strings facts = facts_of(row);
    if (!row.trend.empty()) facts.push_back(row.trend);
    if (!facts.empty()) line("    {}", join(facts, "   "));
    if (!row.detail.empty()) line("    {}", row.detail);
    quote(row.log);
    for (const std::string& commit : row.commits) line("      {}", commit);
    for (const std::string& function : row.functions) line("      {}", function);
    for (const NextStep& step : row.next) {
      line("    {}: {}", step.purpose, paint(step.command, fg(fmt::terminal_color::cyan)));
    }
  }

  TerminalStyle style_;
  std::string text_;
};

}  // namespace

std::string render_terminal(const Report& report, const TerminalStyle& style) {
  return TerminalWriter(style).write(report);
}

std::string render_acceptance(const Strings& files, const Report& report) {
  return TerminalWriter({.verbose = true}).write_acceptance(files, report);
}

std::string render_errors(const Report& report) {
  Strings causes = report.errors;
  for (const Check& check : report.checks) {
    if (check.status == Status::kError) causes.push_back(check.id.name + ": " + check.detail);
  }
  std::string text;
  for (const std::string& cause : causes) {
    text += "flopgate: error: " + replace_all(printable_lines(cause), "\n", "\n    | ") + "\n";
  }
  return inert_in_logs(text);
}

}  // namespace flopgate
