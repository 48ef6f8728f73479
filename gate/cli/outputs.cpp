#include "cli/outputs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/options.hpp"
#include "report/json.hpp"
#include "report/markdown.hpp"
#include "report/terminal.hpp"
#include "system/environment.hpp"
#include "system/interrupt.hpp"
#include "system/progress.hpp"

namespace flopgate {
namespace {

bool is_standard_output(const std::optional<std::string>& path) {
  return path == "-" || path == "/dev/stdout";
}

}  // namespace

void print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  // A reader such as `head` may leave early; that changes no verdict.
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && errno != EPIPE) {
    throw Error("cannot write to standard output: {}", std::strerror(errno));
  }
}

void Outputs::add_options(CLI::App& command) {
  formats_ = {{"--json", render_json}, {"--markdown", render_markdown}};
  command.add_flag("--strict", strict_, "Fail on inconclusive times too");
  command.add_flag("--verbose", verbose_, "List every check in the terminal");
  for (Format& format : formats_) {
    add_text_option(command, format.option, format.path,
                    "Write the report in this format; - is standard output")
        ->type_name("FILE");
  }
}

std::vector<fs::path> Outputs::files() const {
  std::vector<fs::path> paths;
  for (const Format& format : formats_) {
    if (format.path && !is_standard_output(format.path)) paths.emplace_back(*format.path);
  }
  return paths;
}

void Outputs::claim_files(const std::vector<fs::path>& inputs) const {
  if (std::ranges::count_if(formats_, is_standard_output, &Format::path) > 1) {
    throw Error("only one report can go to standard output");
  }
  std::vector<fs::path> taken = inputs;
  for (const fs::path& file : files()) {
    if (fs::exists(file) && !fs::is_regular_file(file) && !fs::is_directory(file)) continue;
    if (file.extension() == ".toml") {
      throw Error("a report would overwrite {}; give it another name", file.string());
    }
    std::error_code absent;
    if (std::ranges::any_of(taken,
                            [&](auto& other) { return fs::equivalent(file, other, absent); })) {
      throw Error("{} is named twice; a report would overwrite it", file.string());
    }
    write_file(file, "");
    taken.push_back(file);
  }
}

void Outputs::write(Report& report) const {
  bool output_is_taken = false;
  for (const Format& format : formats_) {
    try {
      if (is_standard_output(format.path)) {
        output_is_taken = true;
        print(format.render(report));
      } else if (format.path) {
        write_file(*format.path, format.render(report));
      }
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
    }
  }
  const int screen = output_is_taken ? STDERR_FILENO : STDOUT_FILENO;
  const std::string text = render_terminal(
      report,
      {.colour = is_terminal(screen) && !environment_value("NO_COLOR"), .verbose = verbose_});
  if (output_is_taken) {
    std::fputs(text.c_str(), stderr);
    return;
  }
  print(text);
  // On one terminal it has just been said.
  if (!is_terminal(STDOUT_FILENO) || !is_terminal(STDERR_FILENO)) {
    std::fputs(render_errors(report).c_str(), stderr);
  }
}

ExitStatus Outputs::deliver(const std::function<void(Report&)>& judge,
                            const std::vector<fs::path>& inputs) const {
  claim_files(inputs);
  Report report{.strict = strict_};
  try {
    judge(report);
  } catch (const std::exception& error) {
    report.errors.emplace_back(error.what());
  } catch (const Interrupted&) {
    report.errors.emplace_back("it was interrupted");
    write(report);
    throw;
  }
  write(report);
  const Verdict verdict = verdict_of(report);
  return verdict == Verdict::kPass ? kPassed
                                   : (verdict == Verdict::kFail ? kFailed : kCouldNotJudge);
}

}  // namespace flopgate
