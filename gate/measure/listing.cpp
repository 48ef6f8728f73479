#include "measure/listing.hpp"

#include <algorithm>

#include "measure/result_rows.hpp"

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
  if (blames_machine(finished)) {
    throw MachineFault("this machine cannot run {}: it {}", command.arguments[0],
                       explain_failure(finished));
  }
  throw Error("could not list its benchmarks: it {}", explain_failure(finished));
}

// Google Benchmark greets and warns on standard error, and that explains no failure.
std::string without_greeting(const std::string& err) {
  // From 1.8. It ends no line, so the program's own words may follow it.
  constexpr std::string_view kSuffixWarning =
      "Value passed to --benchmark_min_time should have a suffix. Eg., `30s` for 30-seconds.";
  Strings lines = split(replace_all(replace_all(err, kSuffixWarning, ""), "-- LOG(0): ", ""), '\n');
  std::erase_if(lines, [](const std::string& line) {
    const bool is_date = line.size() <= 25 && all_digits(line.substr(0, 4)) && contains(line, "-");
    return is_date || line.starts_with("Running /") || line.starts_with("Run on (") ||
           line.starts_with("CPU Caches:") || line.starts_with("  L") ||
           line.starts_with("Load Average:") || line.starts_with("***WARNING***");
  });
  return join(lines, "\n");
}

std::string last_words(const Finished& finished) {
  const std::string err = without_greeting(finished.err);
  return last_lines(trim(err).empty() ? finished.out : err, 5);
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

bool blames_machine(const Finished& finished) {
  return machine_fault_in(finished, last_words(finished)).has_value();
}

std::string explain_failure(const Finished& finished) {
  const std::string said = last_words(finished);
  return fmt::format("{}{}{}{}{}", finished.failure,
                     finished.was_killed ? ", as happens when memory runs out" : "",
                     finished.timed_out ? "; if it needs longer, raise its suite's timeout" : "",
                     said.empty() ? "" : "\n", said);
}

Names list_names(Command executable, const fs::path& result_file) {
  // A main with a file reporter of its own insists on this flag, even to list.
  fs::remove(result_file);
  executable.arguments.push_back("--benchmark_out=" + result_file.string());
  const Finished all = list_matching(executable, "--benchmark_filter=.");
  if (contains(lower_case(all.out), "iterations") && fs::exists(result_file) &&
      contains(read_file_end(result_file, 4096), "real_time")) {
    throw Error("ignores --benchmark_list_tests, as its main sets that flag in code");
  }
  if (auto names = names_in_json(all.out)) return {std::move(*names), all.usage};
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
  return {names, std::ranges::min(all.usage, none.usage, {}, &Usage::waits)};
}

}  // namespace flopgate
