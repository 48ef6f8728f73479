#include "commands/outputs.hpp"
#include "render/render.hpp"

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
        std::vector<fs::path> reports;
        Outputs outputs;
      };
      const auto arguments = std::make_shared<Arguments>();

      command.add_option("reports", arguments->reports, "One report, or that of every shard")
          ->type_name("FILE")
          ->required();
      arguments->outputs.add_options(command);

      return [arguments] {
        return arguments->outputs.deliver(
            [&] { return join_report_files(arguments->reports, arguments->outputs.is_strict()); },
            arguments->reports);
      };
    });

}  // namespace

}  // namespace flopgate
