#include <memory>

#include "commands/commands.hpp"
#include "commands/outputs.hpp"
#include "os/progress.hpp"
#include "render/join.hpp"
#include "render/render.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

Report join_report_files(const std::vector<fs::path>& paths, bool strict) {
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
  Report report = files.empty() ? Report() : join_reports(std::move(files));
  report.strict = report.strict || strict;
  report.errors.insert(report.errors.begin(), unread.begin(), unread.end());
  return report;
}

const Subcommand kReport(
    "report", "Render a JSON report again, or join those of shards", [](CLI::App& command) {
      struct Arguments {
        Strings reports;
        Outputs outputs;
      };
      const auto arguments = std::make_shared<Arguments>();

      command.add_option("reports", arguments->reports, "One report, or that of every shard")
          ->type_name("FILE")
          ->required();
      arguments->outputs.add_options(command);

      return [arguments] {
        const std::vector<fs::path> paths(arguments->reports.begin(), arguments->reports.end());
        return arguments->outputs.deliver(
            [&] { return join_report_files(paths, arguments->outputs.is_strict()); }, paths);
      };
    });

}  // namespace
}  // namespace flopgate
