#include "commands/outputs.hpp"

#include <cstdio>

#include "render/render.hpp"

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

void warn(const std::string& text) {
  fmt::print(stderr, "flopgate: warning: {}\n", text);
}

void claim_file(const fs::path& file, std::vector<fs::path>& taken) {
  if (fs::exists(file) && !fs::is_regular_file(file) && !fs::is_directory(file)) return;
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

void OutputFiles::add_options(CLI::App& command, bool json_only) {
  const std::array<std::pair<std::string, std::string>, 4> options = {
      {{"--json", "Write all of the result as JSON; - is standard output"},
       {"--markdown", "Write it as Markdown that fits a comment"},
       {"--html", "Write it as one page with charts"},
       {"--junit", "Write it as JUnit XML"}}};
  for (std::size_t i = 0; i < (json_only ? 1 : options.size()); ++i) {
    add_text_option(command, options[i].first, "FILE", paths_[i], options[i].second);
  }
}

void OutputFiles::add_stacks_option(CLI::App& command) {
  add_text_option(command, "--stacks", "FILE", paths_.back(),
                  "Write the profiles of slower benchmarks as folded stacks");
}

std::vector<fs::path> OutputFiles::files() const {
  std::vector<fs::path> paths;
  for (const std::optional<std::string>& path : paths_) {
    if (path && !is_standard_output(path)) paths.emplace_back(*path);
  }
  return paths;
}

void OutputFiles::claim(const std::vector<fs::path>& inputs) const {
  if (std::ranges::count_if(paths_, is_standard_output) > 1) {
    throw Error("only one report can go to standard output");
  }
  std::vector<fs::path> taken = inputs;
  for (const fs::path& file : files()) claim_file(file, taken);
}

void OutputFiles::write_each(const std::function<std::string(std::size_t)>& render,
                             Strings& errors) const {
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (!paths_[i]) continue;
    name_step("writing " + *paths_[i]);
    try {
      const std::string text = render(i);
      if (is_standard_output(paths_[i])) {
        print(text);
      } else {
        write_file(*paths_[i], text);
      }
    } catch (const std::exception& error) {
      errors.emplace_back(error.what());
    }
  }
}

void OutputFiles::show(const std::string& text) const {
  if (takes_standard_output()) {
    std::fputs(text.c_str(), stderr);
  } else {
    print(text);
  }
}

bool OutputFiles::takes_standard_output() const {
  return std::ranges::any_of(paths_, is_standard_output);
}

void Outputs::add_options(CLI::App& command) {
  command.add_flag("--strict", strict_, "Fail on inconclusive times too");
  command.add_flag("--verbose", verbose_, "List every check in the terminal");
  OutputFiles::add_options(command);
  add_stacks_option(command);
}

void Outputs::write_report(Report& report) const {
  write(report, {render_json, render_markdown, render_html, render_junit, render_stacks});
  const bool colour = is_terminal(takes_standard_output() ? STDERR_FILENO : STDOUT_FILENO) &&
                      !environment_value("NO_COLOR");
  show(render_terminal(report, {.colour = colour, .verbose = verbose_}));
  // On one terminal it has just been said.
  const bool is_one_terminal = is_terminal(STDOUT_FILENO) && is_terminal(STDERR_FILENO);
  if (!takes_standard_output() && !is_one_terminal) {
    std::fputs(render_errors(report).c_str(), stderr);
  }
}

ExitStatus Outputs::deliver(const std::function<Report()>& judge,
                            const std::vector<fs::path>& inputs) const {
  claim(inputs);
  Report report{.strict = strict_};
  try {
    report = judge();
  } catch (const std::exception& error) {
    report.errors.emplace_back(error.what());
  } catch (const Interrupted&) {
    report.errors.emplace_back("it was interrupted");
    write_report(report);
    throw;
  }
  write_report(report);
  const Verdict verdict = verdict_of(report);
  return verdict == Verdict::kPass ? kPassed
                                   : (verdict == Verdict::kFail ? kFailed : kCouldNotJudge);
}

}  // namespace flopgate
