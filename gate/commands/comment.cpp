#include "commands/outputs.hpp"
#include "render/render.hpp"

namespace flopgate {
namespace {

std::int64_t parse_pull_request_number(const std::string& text) {
  const std::string digits(trim(text).substr(trim(text).find_first_of("#!") == 0 ? 1 : 0));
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

void add_report(const std::string& file, CommentRequest& request) {
  name_step("reading " + file);
  Report read = parse_report(read_file(file, kLargestReport), file);
  const Report report = join_reports({{file, std::move(read)}});  // one shard is no whole
  if (is_commit_id(report.head.commit)) request.report_commit = report.head.commit;
  if (is_commit_id(report.base.commit)) request.base_commit = report.base.commit;
  request.accepts = std::ranges::count(report.checks, Status::kAccepted, &Check::status) > 0;
  request.markdown = render_markdown(report);
}

struct CommentArguments {
  std::optional<std::string> report;
  bool is_outdated = false;
  std::optional<std::string> forge;
  CommentRequest request;
};

ExitStatus run_comment(CommentArguments arguments) {
  CommentRequest& request = arguments.request;
  if (arguments.report) {
    add_report(*arguments.report, request);
  } else if (!arguments.is_outdated) {
    throw Error("name the report that --json wrote; see: flopgate comment --help");
  }
  const Forge& forge = arguments.forge ? forge_named(*arguments.forge) : forge_for_comment(request);
  const auto [line, warning] = forge.comment(request);
  if (!warning.empty()) warn(warning);
  if (!line.empty()) print(line + "\n");
  return kPassed;
}

const Subcommand kComment(
    "comment", "Keep a report as one comment on a pull request", [](CLI::App& command) {
      const auto arguments = std::make_shared<CommentArguments>();
      CommentRequest* const request = &arguments->request;
      command.footer(
          "It reads GITHUB_TOKEN, GITLAB_TOKEN, GITEA_TOKEN or FORGEJO_TOKEN. Outside a job, the "
          "server is GITHUB_API_URL, CI_API_V4_URL, GITEA_API_URL or FORGEJO_API_URL.");
      CLI::Option* report =
          add_text_option(command, "report", "FILE", arguments->report, "What --json wrote");
      command
          .add_flag("--outdated", arguments->is_outdated,
                    "Post no report; mark the last one, if any, as that of an earlier run")
          ->excludes(report);
      add_parsed_option(
          command, "--forge", "NAME", arguments->forge,
          [](const std::string& name) { return forge_named(name).words().name; },
          "One of " + forge_names() + " [the job's, else github]");
      add_text_option(command, "--repo", "OWNER/NAME", request->repository,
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
      return [arguments] { return run_comment(*arguments); };
    });

}  // namespace

}  // namespace flopgate
