#include "commands/outputs.hpp"
#include "render/render.hpp"

namespace flopgate {
namespace {

std::int64_t parse_pull_request_number(const std::string& text) {
  const std::string digits(trim(text).substr(trim(text).starts_with('#') ? 1 : 0));
  if (!all_digits(digits) || digits.size() > 10 || std::stoll(digits) == 0) {
    throw Error("'{}' is no pull request's number", text);
  }
  return std::stoll(digits);
}

std::string parse_full_commit(const std::string& text) {
  std::string id = lower_case(trim(text));
  if (!is_commit_id(id)) throw Error("'{}' is no full commit id", text);
  return id;
}

ExitStatus run_comment(const std::string& file, CommentRequest request) {
  name_step("reading " + file);
  Report read = parse_report(read_file(file, kLargestReport), file);
  const Report report = join_reports({{file, std::move(read)}});  // one shard is no whole
  if (is_commit_id(report.head.commit)) request.report_commit = report.head.commit;
  if (is_commit_id(report.base.commit)) request.base_commit = report.base.commit;
  request.accepts = std::ranges::count(report.checks, Status::kAccepted, &Check::status) > 0;
  request.markdown = render_markdown(report);
  const auto [line, warning] = current_forge().comment(request);
  if (!warning.empty()) warn(warning);
  if (!line.empty()) print(line + "\n");
  return kPassed;
}

const Subcommand kComment(
    "comment", "Keep a report as one comment on a pull request", [](CLI::App& command) {
      const auto file = std::make_shared<std::string>();
      const auto request = std::make_shared<CommentRequest>();
      command.footer(current_forge().words().comment_variables);
      command.add_option("report", *file, "What --json wrote")->type_name("FILE")->required();
      add_parsed_option(
          command, "--repo", "OWNER/NAME", request->repository,
          [](const std::string& text) { return current_forge().parse_repository(text); },
          "The repository [the workflow's]");
      add_parsed_option(command, "--pr", "NUMBER", request->pull_request, parse_pull_request_number,
                        "The pull request [the workflow's]");
      add_parsed_option(
          command, "--commit", "ID", request->commit, parse_full_commit,
          "The pull request's head that was judged [the workflow's, else the report's]");
      add_parsed_option(command, "--key", "NAME", request->key, parse_comment_key,
                        "Tells this comment from those of other checks [default]");
      add_text_option(command, "--author", "LOGIN", request->author,
                      "The login that the token writes as; an App's needs it");
      return [file, request] { return run_comment(*file, *request); };
    });

}  // namespace

}  // namespace flopgate
