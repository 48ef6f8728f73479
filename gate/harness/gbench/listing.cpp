#include <algorithm>

#include "harness/gbench/gbench.hpp"
#include "harness/gbench/result_rows.hpp"

namespace flopgate {
namespace {

constexpr std::ptrdiff_t kMostBenchmarks = 1'000'000;

Finished list_matching(Command command, const std::string& filter) {
  command.arguments.insert(command.arguments.end(),
                           {"--benchmark_list_tests=true", "--benchmark_format=console", filter});
  // Some programs make an empty selection a failure of their own.
  const auto has_failed = [](const Finished& finished) {
    return !finished.ok() &&
           !(finished.exit_status > 0 && contains(finished.err, "Failed to match"));
  };
  Finished finished = run(command);
  if (has_failed(finished)) finished = run(command);
  if (!has_failed(finished)) return finished;
  const Harness& harness = google_benchmark();
  if (machine_fault_in(finished, harness.last_words(finished))) {
    throw MachineFault("this machine cannot run {}: it {}", command.arguments[0],
                       explain_failure(finished, harness));
  }
  throw Error("could not list its benchmarks: it {}", explain_failure(finished, harness));
}

// After 1.9.5 the list comes in the format of the program's reporter.
std::optional<Strings> names_in_json(const std::string& out) {
  const std::size_t start = out.find("{\n  \"benchmarks\": [");
  if (start == std::string::npos) return std::nullopt;
  std::string json = out.substr(start, out.find("\n}", start) + 2 - start);
  Strings names;
  for (const ResultRow& row : parse_rows(json).benchmarks) names.emplace_back(row.text("name"));
  return names;
}

[[noreturn]] void explain_empty_list(const fs::path& result_file) {
  if (fs::exists(result_file)) {
    throw Error(
        "ignores --benchmark_filter, as its main sets the filter in code; let the flag win");
  }
  throw Error(
      "does not list benchmarks as Google Benchmark does. If it is one, its main must give its "
      "arguments to benchmark::Initialize, and set no flag or filter in code; if it is none, put "
      "it "
      "in exclude_executables");
}

// A line that the program left unfinished runs into the first name, and ends after the last.
void remove_torn_line(Strings& lines, const std::string& torn, bool may_stay_unfinished) {
  for (std::size_t cut = torn.size(); cut > 0; --cut) {
    const auto first = std::ranges::find_if(lines, [&](const std::string& line) {
      return line.size() > cut && line.starts_with(torn.substr(0, cut));
    });
    if (first == lines.end()) continue;
    const auto rest = std::find(first + 1, lines.end(), torn.substr(cut));
    if (rest == lines.end() && !(may_stay_unfinished && cut == torn.size())) continue;
    first->erase(0, cut);
    if (rest != lines.end()) lines.erase(rest);
    return;
  }
}

// Takes out of `lines` what the program also prints when it lists nothing.
void remove_chatter(Strings& lines, const std::string& chatter) {
  for (const std::string& line : split(chatter, '\n')) {
    if (const auto same = std::ranges::find(lines, line); same != lines.end()) {
      lines.erase(same);
    } else {
      remove_torn_line(lines, line, chatter.ends_with(line));
    }
  }
}

}  // namespace

std::string filter_flag(std::string_view name) {
  std::string flag = "--benchmark_filter=^";
  for (const char c : name) {
    if (contains(".[\\()*+?{|^$", std::string_view(&c, 1))) flag += '\\';
    flag += c;
  }
  return flag + "$";
}

Strings list_names(Program& program) {
  Command executable = program.command;
  const fs::path result_file = result_path(program);
  // A main with a file reporter of its own insists on this flag, even to list.
  fs::remove(result_file);
  executable.arguments.push_back("--benchmark_out=" + result_file.string());
  const Finished all = list_matching(executable, "--benchmark_filter=.");
  if (contains(lower_case(all.out), "iterations") && fs::exists(result_file) &&
      contains(read_file_end(result_file, 4096), "real_time")) {
    throw Error("ignores --benchmark_list_tests, as its main sets that flag in code");
  }
  program.start_up = all.usage;
  if (auto names = names_in_json(all.out)) return std::move(*names);
  const Finished none = list_matching(executable, filter_flag("flopgate lists nothing"));
  const auto names_in = [&](const Finished& listing) {
    return std::ranges::count(listing.out, '\n') - std::ranges::count(none.out, '\n');
  };
  const auto expected = names_in(all);
  if (expected <= 0) {
    if (contains(all.err, "Failed to match")) return {};
    explain_empty_list(result_file);
  }
  if (expected > kMostBenchmarks) {
    throw Error("lists more than the limit of {} benchmarks", kMostBenchmarks);
  }

  Strings names = split(all.out, '\n');
  remove_chatter(names, none.out);
  // What is left of it differs from run to run. It comes before or after the list, so ask about
  // lines from the two ends inwards.
  const auto is_chatter = [&](const std::string& line) {
    return std::ssize(names) > expected &&
           names_in(list_matching(executable, filter_flag(line))) <= 0;
  };
  while (!names.empty() && is_chatter(names.front())) names.erase(names.begin());
  while (!names.empty() && is_chatter(names.back())) names.pop_back();
  program.start_up = std::ranges::min(all.usage, none.usage, {}, &Usage::waits);
  return names;
}

}  // namespace flopgate
