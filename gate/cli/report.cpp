#include <memory>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "report/join.hpp"
#include "report/parse_report.hpp"
#include "system/progress.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

void join_report_files(const std::vector<fs::path>& paths, Report& report) {
  std::vector<ReportFile> files;
  Strings unread;
  for (const fs::path& path : paths) {
    name_step("reading " + path.string());
    try {
      files.push_back(
          {path.string(), parse_report(read_file(path, kLargestReport), path.string())});
    } catch (const Error& error) {
      unread.emplace_back(error.what());
    }
  }
  const bool strict = report.strict;
  if (!files.empty()) report = join_reports(std::move(files));
  report.strict = report.strict || strict;
  report.errors.insert(report.errors.begin(), unread.begin(), unread.end());
}

void add_report_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    Strings reports;
    Outputs outputs;
  };
  const auto arguments = std::make_shared<Arguments>();

  CLI::App& command =
      *program.add_subcommand("report", "Render a JSON report again, or join those of shards");
  command.add_option("reports", arguments->reports, "One report, or that of every shard")
      ->type_name("FILE")
      ->required();
  arguments->outputs.add_options(command);

  command.callback([arguments, &status] {
    const std::vector<fs::path> paths(arguments->reports.begin(), arguments->reports.end());
    status = arguments->outputs.deliver([&](Report& report) { join_report_files(paths, report); },
                                        paths);
  });
}

const Subcommand kReportCommand("report", add_report_command);

}  // namespace
}  // namespace flopgate
