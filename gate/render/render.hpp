// A Report in each format, and a model's FLOPs.
#pragma once

#include "domain/report.hpp"
#include "flops/models/model_flops.hpp"

namespace flopgate {

struct TerminalStyle {
  bool colour = false;
  bool verbose = false;  ///< Lists every check, the unchanged ones too.
};

/// All three are inert in a CI job's log, whatever the names in them.
std::string render_terminal(const Report& report, const TerminalStyle& style);

/// What `accept` did: the files that it wrote, the counts that moved, and any that still fail.
std::string render_acceptance(const Strings& files, const Report& report);

/// Each cause of exit status 2, for standard error.
std::string render_errors(const Report& report);

/// A comment holds 65,536 characters, and whoever posts it adds a marker and a footer.
inline constexpr std::size_t kLargestMarkdown = 62'000;

/// Markdown with tables, within kLargestMarkdown bytes: the least urgent rows give way first.
/// Foreign text stands in code spans, where it can neither mark up nor mention anyone.
std::string render_markdown(const Report& report);

// Lists and tables that share a limited number of bytes.

struct MarkdownPart {
  std::string title;
  std::string table_head;  ///< Empty for a list.
  Strings items;           ///< Each of whole lines.
  /// How many stand under a heading, before the others are folded. With none, the fold has the
  /// title, and is the first to give way.
  std::size_t unfolded = 0;
};

/// The parts, which are in order of urgency, in at most `bytes`. Items are left out whole, from the
/// end, and counted. No part can crowd out all of a later one that has a heading.
std::string fit_markdown(const std::vector<MarkdownPart>& parts, std::size_t bytes);

/// One self-contained page with every check, each interval drawn against its tolerance.
std::string render_html(const Report& report);

struct JunitCase {
  enum class Result { kPassed, kFailed, kError, kSkipped };

  std::string suite;
  std::string name;
  Result result = Result::kPassed;
  std::string message;  ///< One line.
  std::string text;
  double seconds = 0;
};

/// JUnit XML, with the suites in the order of their names.
std::string render_junit(const std::vector<JunitCase>& cases);

/// A case for each check and one for the run. It holds an error where the exit status is 2, and
/// otherwise a failure exactly where it is 1.
std::string render_junit(const Report& report);

/// Each profiled stack of each side as "SIDE;BENCHMARK;CALLER;CALLEE PICOSECONDS", for flame
/// graphs.
std::string render_stacks(const Report& report);

inline constexpr int kReportSchema = 1;

/// The whole report, in the schema that docs/reports.md gives.
std::string render_json(const Report& report);

inline constexpr std::uint64_t kLargestReport = std::uint64_t{128} << 20;

/// Reads what render_json wrote, or what a stranger made to look so: throws Error, naming `file`,
/// for anything else. All text comes out printable, and every number finite. The verdict follows
/// from the checks; the one that the file states can only make it worse.
Report parse_report(std::string_view json, const std::string& file);

struct ReportFile {
  std::string name;
  Report report;
};

/// One whole report as it is, or the shards of one check, in any order, as the whole. Whatever
/// shows that they are not exactly that becomes an error of the result, which still lists the
/// checks that are known.
Report join_reports(std::vector<ReportFile> files);

// What the HTML pages share. Their styles and scripts are in page/.

struct HtmlPage {
  std::string title;
  std::string heading;  ///< Markup, which stands above the table and needs no script.
  std::string legend;   ///< Markup.
  std::string data;     ///< JSON, which the script makes the table from.
  std::string_view script;
};

inline constexpr JsonWriter::Style kPageData{.digits = 8};

/// One file, which its own policy forbids to load anything.
std::string render_page(const HtmlPage& page);

/// A titled list of messages, each with its log; nothing if there is none. A long one is folded.
std::string html_messages(std::string_view title, const Strings& messages);

// What `flopgate flops` prints.

struct FlopsReport {
  std::string file;
  Model model;
  Workload workload;
  ModelFlops flops;
  std::optional<Utilisation> utilisation;
  std::optional<Roofline> roofline;
};

/// A table by component and kind of layer, and what is left out.
std::string render_flops_table(const FlopsReport& report);

/// Counts are decimal strings.
std::string render_flops_json(const FlopsReport& report);

}  // namespace flopgate
