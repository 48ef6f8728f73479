#include "measure/listing.hpp"

#include <algorithm>

namespace flopgate {
namespace {

constexpr std::ptrdiff_t kMostBenchmarks = 1'000'000;

Finished list_matching(Command command, const std::string& filter) {
  command.arguments.insert(command.arguments.end(),
                           {"--benchmark_list_tests=true", "--benchmark_format=console", filter});
  Finished finished = run(command);
  // Some programs make an empty selection a failure of their own.
  const bool matched_nothing =
      finished.exit_status > 0 && contains(finished.err, "Failed to match");
  if (!finished.ok() && !matched_nothing) {
    throw Error("could not list its benchmarks: it {}", explain_failure(finished));
  }
  return finished;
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

std::string explain_failure(const Finished& finished) {
  const std::string said = last_lines(trim(finished.err).empty() ? finished.out : finished.err, 5);
  return fmt::format("{}{}{}{}", finished.failure,
                     finished.timed_out ? "; if it needs longer, raise its suite's timeout" : "",
                     said.empty() ? "" : "\n", said);
}

Strings list_names(const Command& executable) {
  const Finished all = list_matching(executable, "--benchmark_filter=.");
  const Finished none = list_matching(executable, filter_flag("flopgate lists nothing"));
  const auto names_in = [&](const Finished& listing) {
    return std::ranges::count(listing.out, '\n') - std::ranges::count(none.out, '\n');
  };
  const auto expected = names_in(all);
  if (expected <= 0) {
    if (contains(all.err, "Failed to match")) return {};
    throw Error(
        "does not list benchmarks as Google Benchmark does; if it is none, put it in "
        "exclude_executables");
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
  return names;
}

}  // namespace flopgate
