#include "github/comment.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "github/event.hpp"
#include "github/pull_request_of_run.hpp"
#include "pipeline/origin.hpp"
#include "report/join.hpp"
#include "report/markdown.hpp"
#include "report/parse_report.hpp"
#include "system/progress.hpp"
#include "text/commit_id.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

struct CommentArguments {
  std::string file;
  std::optional<std::string> repository;
  std::optional<std::int64_t> pull_request;
  std::optional<std::string> commit;
  std::optional<std::string> key;
  std::optional<std::string> author;
};

std::string parse_repository_name(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](const char& c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("-_./", {&c, 1});
  });
  if (!plain || !glob_matches("?*/?*", text) || std::ranges::count(text, '/') != 1 ||
      any_glob_matches({".*", "*/.", "*/.."}, text)) {
    throw Error("'{}' is no repository; write OWNER/NAME", text);
  }
  return text;
}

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

// Fills in the pull request, its head and the run. Returns why there is none to comment on, if so.
std::optional<std::string> aim_comment(Comment& comment, const CommentArguments& arguments,
                                       const Event& event, const Connection& connection) {
  if (const auto& run = event.workflow_run) {
    if (run->event != "pull_request") return "the run was not for a pull request";
    const auto number =
        pull_request_of_run(connection, comment.repository, *run, arguments.pull_request);
    if (!number) return "no open pull request is at the commit that the run judged";
    comment.pull_request = *number;
    comment.commit = run->head_commit;
    comment.run = run->id;
    return std::nullopt;
  }
  if (!arguments.pull_request && !event.pull_request) {
    if (event.name.empty()) throw Error("outside a GitHub workflow, name a pull request with --pr");
    return fmt::format("a {} event has no pull request", event.name);
  }
  if (event.pull_request) {
    comment.pull_request = event.pull_request->number;
    comment.commit = event.pull_request->head_commit;
  }
  comment.pull_request = arguments.pull_request.value_or(comment.pull_request);
  comment.commit = arguments.commit.value_or(comment.commit);
  if (comment.commit.empty()) throw Error("the report names no commit; give one with --commit");
  comment.run = std::strtoll(event.run_id.c_str(), nullptr, 10);
  return std::nullopt;
}

std::string comment_footer(const Comment& comment, const Event& event) {
  std::string footer = fmt::format("For commit {}", comment.commit);
  if (comment.key != Comment().key) footer = fmt::format("`{}` · {}", comment.key, footer);
  if (comment.run != 0 && !event.repository.empty()) {
    footer += fmt::format(" · [the run and its full report]({}/{}/actions/runs/{})",
                          event.server_url, event.repository, comment.run);
  }
  if (event.workflow_run) footer += " · as reported by the pull request's own run";
  return fmt::format("\n<sub>{}</sub>\n", footer);
}

void announce_delivery(const Delivery& delivery) {
  if (!delivery.warning.empty()) warn(delivery.warning);
  switch (delivery.outcome) {
    case Delivery::Outcome::kCreated:
      return print("created " + delivery.detail + "\n");
    case Delivery::Outcome::kUpdated:
      return print("updated " + delivery.detail + "\n");
    case Delivery::Outcome::kUnchanged:
      return print("up to date: " + delivery.detail + "\n");
    case Delivery::Outcome::kOutdated:
      return print("no comment: " + delivery.detail + "\n");
    case Delivery::Outcome::kForbidden:
      return warn("the token may not comment (" + delivery.detail +
                  "). A fork's never may, so the workflow for forks does it; any other needs the "
                  "permission pull-requests: write");
  }
}

void run_comment(const CommentArguments& arguments) {
  name_step("reading " + arguments.file);
  Report read = parse_report(read_file(arguments.file, kLargestReport), arguments.file);
  const Report report = join_reports({{arguments.file, std::move(read)}});  // one shard is no whole
  const std::optional<Event> in_workflow = current_event();
  const Event event = in_workflow ? *in_workflow : parse_event(current_environment(), "{}");
  if (!arguments.repository && event.repository.empty()) {
    throw Error("outside a GitHub workflow, name the repository with --repo OWNER/NAME");
  }
  const Connection connection{event.api_url, workflow_token().value_or("")};
  Comment comment{
      .repository = parse_repository_name(arguments.repository.value_or(event.repository)),
      .key = arguments.key.value_or(Comment().key),
      .author = arguments.author.value_or(""),
      .commit = is_commit_id(report.head.commit) ? report.head.commit : ""};
  if (const auto reason = aim_comment(comment, arguments, event, connection)) {
    return print("no comment: " + *reason + "\n");
  }
  comment.markdown = render_markdown(report) + comment_footer(comment, event);
  announce_delivery(deliver_comment(connection, comment));
}

void add_comment_command(CLI::App& program, ExitStatus& status) {
  const auto arguments = std::make_shared<CommentArguments>();
  CLI::App& command =
      *program.add_subcommand("comment", "Keep a report as one comment on a pull request");
  command.footer("It reads GITHUB_TOKEN, and GITHUB_API_URL for an Enterprise Server.");
  command.add_option("report", arguments->file, "What --json wrote")->type_name("FILE")->required();
  add_parsed_option(command, "--repo", arguments->repository, parse_repository_name,
                    "The repository [the workflow's]")
      ->type_name("OWNER/NAME");
  add_parsed_option(command, "--pr", arguments->pull_request, parse_pull_request_number,
                    "The pull request [the workflow's]")
      ->type_name("NUMBER");
  add_parsed_option(command, "--commit", arguments->commit, parse_full_commit,
                    "The pull request's head that was judged [the workflow's, else the report's]")
      ->type_name("ID");
  add_parsed_option(command, "--key", arguments->key, parse_comment_key,
                    "Tells this comment from those of other checks [default]")
      ->type_name("NAME");
  add_text_option(command, "--author", arguments->author,
                  "The login that the token writes as; an App's needs it")
      ->type_name("LOGIN");

  command.callback([arguments, &status] {
    run_comment(*arguments);
    status = kPassed;
  });
}

const Subcommand kCommentCommand("comment", add_comment_command);

}  // namespace
}  // namespace flopgate
