// Guesses a mapping from a program's output, for `init --command`.
#include <set>

#include "harness/command/mapping.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

std::string toml_line(std::string_view key, const std::string& value) {
  const bool is_literal = contains(value, "\\") && !contains(value, "'");
  return fmt::format("{} = {}\n", key, is_literal ? "'" + value + "'" : toml_string(value));
}

// A field's name between underscores: "Avg time (ms)" gives "_avg_time__ms__".
std::string name_in_words(const std::string& field) {
  std::string words = "_" + lower_case(replace_all(field, "/", "_per_")) + "_";
  std::ranges::replace_if(
      words, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return words;
}

bool has_word(const std::string& field, const Strings& words) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return contains(name_in_words(field), "_" + word + "_");
  });
}

bool is_a_rate(const std::string& field) {
  return has_word(
      field, {"per_ns", "per_us", "per_ms", "per_msec", "per_s", "per_sec", "per_second", "per_min",
              "per_minute", "per_hour", "throughput", "gflops", "tflops", "rate", "ts"});
}

std::string unit_of(const std::string& field) {
  for (const Strings& unit : {Strings{"ns", "nsec", "nanoseconds"},
                              {"us", "usec", "microseconds"},
                              {"ms", "msec", "milliseconds"},
                              {"s", "sec", "secs", "seconds"}}) {
    if (has_word(field, unit)) return unit[0];
  }
  return "";
}

// How likely it is the figure to gate; zero if it is none.
int rank_of(const std::string& field) {
  if (has_word(field, {"stddev", "std", "stdev", "sd", "err", "error", "var", "timestamp"}))
    return 0;
  const int kind = is_a_rate(field)          ? 3
                   : !unit_of(field).empty() ? 9
                   : has_word(field, {"time", "runtime", "latency", "elapsed", "duration", "mean",
                                      "median", "avg"})
                       ? 6
                       : 0;
  if (kind == 0) return 0;
  return kind + (has_word(field, {"avg", "mean", "median", "average", "p50"}) ? 2
                 : has_word(field, {"min", "max", "total"})                   ? 0
                                                                              : 1);
}

std::set<Strings> values_of(const OutputRows& rows, const Strings& fields) {
  std::set<Strings> seen;
  for (const OutputRow& row : rows) {
    Strings values;
    for (const std::string& field : fields)
      values.push_back(row.find(field) != nullptr ? *row.find(field) : "");
    seen.insert(std::move(values));
  }
  return seen;
}

bool counts_repetitions(const std::string& field) {
  return has_word(field,
                  {"step", "iter", "iteration", "epoch", "rep", "repetition", "run", "trial"});
}

bool is_a_status(const std::string& field) {
  return has_word(field, {"status", "disposition", "verification", "outcome"});
}

// A kernel that goes wrong is often fast, and its program may still exit 0.
std::string proposed_marks(const OutputRow& row) {
  Strings failed;
  Strings skipped;
  for (const auto& [field, value] : row.fields) {
    if (!is_a_status(field) || number_in(value)) continue;
    const std::string key = toml_string(printable(field));
    failed.push_back(key + R"( = ["*fail*", "*error*", "incorrect", "wrong", "mismatch"])");
    skipped.push_back(key + R"( = ["skip*", "not_run", "*not_supported"])");
  }
  if (failed.empty()) return "";
  return fmt::format("failed = {{ {} }}\nskipped = {{ {} }}\n", join(failed, ", "),
                     join(skipped, ", "));
}

// Words first, then numbers, each only if it tells more rows apart. A fraction is taken for a
// parameter only where it comes before all results, and nothing else accounts for the rows.
std::string proposed_name(const OutputRows& rows, const OutputRows& again) {
  const auto& fields = rows[0].fields;
  const bool repeats =
      std::ranges::any_of(fields, [](const auto& one) { return counts_repetitions(one.first); });
  Strings chosen;
  Strings parts;
  for (const bool wants_number : {false, true}) {
    bool takes_fractions = !repeats;
    for (const auto& [field, value] : fields) {
      takes_fractions = takes_fractions && rank_of(field) == 0;
      if (wants_number != number_in(value).has_value() ||
          (wants_number && !all_digits(value) && !takes_fractions) || rank_of(field) > 0 ||
          counts_repetitions(field) || is_a_status(field) ||
          has_word(field, {"iters", "iterations", "runs", "date", "timestamp"}) ||
          values_of(rows, {field}) != values_of(again, {field}))
        continue;
      const std::size_t before = values_of(rows, chosen).size();
      chosen.push_back(field);
      if (values_of(rows, chosen).size() > before ||
          (parts.empty() && !wants_number &&
           has_word(field, {"name", "op", "kernel", "benchmark", "case", "test"})))
        parts.push_back((wants_number ? printable(field) + ":{" : "{") + printable(field) + "}");
    }
  }
  return join(parts, "/");
}

std::optional<std::string> mapping_for_rows(OutputRows rows, OutputRows again) {
  const auto rank = [](const auto& field) {
    return number_in(field.second) ? rank_of(field.first) : 0;
  };
  for (OutputRows* some : {&rows, &again}) {
    std::erase_if(*some, [&](const OutputRow& row) {
      return std::ranges::none_of(row.fields, [&](const auto& field) { return rank(field) > 0; });
    });
  }
  if (rows.empty()) return std::nullopt;
  const std::string field = printable(std::ranges::max(rows[0].fields, {}, rank).first);
  const std::string name = proposed_name(rows, again);
  const std::string text = (name.empty() ? "" : toml_line("case", name)) + proposed_marks(rows[0]);
  if (is_a_rate(field)) return text + toml_line("rate", "{" + field + "}");
  if (!unit_of(field).empty()) return text + toml_line("time", "{" + field + "} " + unit_of(field));
  return text +
         "# The unit is a guess. It changes no verdict, only the times that reports show.\n" +
         toml_line("time", "{" + field + "} ms");
}

constexpr const char* kLoggedTime = R"((?<time>[0-9.][0-9.,]*(?<!,)(?:e[-+]?[0-9]+)?|nan|inf))";
constexpr const char* kLoggedUnit = R"((?<unit>[num]?s(?:ec|econds)?)\b)";

// A program may print its settings, such as "0 seconds".
bool has_a_time(const OutputRows& rows) {
  return std::ranges::any_of(
      rows, [](const OutputRow& row) { return number_in(*row.find("time")) != 0.0; });
}

std::string keys_for_pattern(const std::string& pattern, const std::string& name) {
  return toml_line("read", "regex") + toml_line("pattern", pattern) +
         (name.empty() ? "" : toml_line("case", name)) + toml_line("time", "{time} {unit}");
}

// Of the ways to take a name from a line, the first that repeats and tells the most lines apart.
std::optional<std::string> mapping_for_named_lines(const std::string& text,
                                                   const std::string& again) {
  const std::string figure = fmt::format(R"([ =]*\b{} ?{})", kLoggedTime, kLoggedUnit);
  const std::string label = R"(^ *(?<name>\S.*?)(?::[^\n]*?| ))" + figure;
  const std::array<std::pair<std::string, std::string>, 4> guesses = {{
      {label, "{name}"},
      {R"(^ *(?<name>\S.*?):? )" + figure, "{name}"},
      {label + R"(.*, (?<last>[^,\n]+)$)", "{name}/{last}"},
      {R"(^ *(?<name>\S+) .*?)" + figure, "{name}"},
  }};
  std::optional<std::string> best;
  std::size_t most = 0;
  for (const auto& [pattern, name] : guesses) {
    const OutputRows rows = regex_rows(text, Pattern(pattern));
    const std::set<Strings> names = values_of(rows, {"name", "last"});
    if (!has_a_time(rows) || names.size() <= most ||
        names != values_of(regex_rows(again, Pattern(pattern)), {"name", "last"}))
      continue;
    most = names.size();
    best = keys_for_pattern(pattern, name);
  }
  return best;
}

std::optional<std::string> mapping_for_log(const std::string& text, const std::string& again) {
  // Megatron-LM's, MaxText's, and any other steps.
  for (const std::string& pattern :
       {fmt::format(R"(time per iteration \((?<unit>ms)\): {})", kLoggedTime),
        fmt::format(R"(\b(?<unit>seconds): {})", kLoggedTime),
        fmt::format(R"((?i)\b(?:step|iter|iteration|epoch)\W+[0-9]+\b.*?\s{} ?{})", kLoggedTime,
                    kLoggedUnit)}) {
    const OutputRows rows = regex_rows(text, Pattern(pattern));
    if (has_a_time(rows))
      return keys_for_pattern(pattern, "") + (rows.size() > 2 ? "skip_first = 1 # warm-up\n" : "");
  }
  if (auto keys = mapping_for_named_lines(text, again)) return keys;
  const std::string rate = R"(^.*?\b(?<rate>[0-9][0-9.,]*|nan|inf) ?[A-Za-z]+/s\b)";
  if (regex_rows(text, Pattern(rate)).size() != 1) return std::nullopt;
  return toml_line("read", "regex") + toml_line("pattern", rate) + toml_line("rate", "{rate}");
}

}  // namespace

std::string propose_mapping(const Printed& first, const Printed& second) {
  const std::string text = plain_text(first.out);
  const std::string again = plain_text(second.out);
  if (!read_interchange(text).empty()) return toml_line("read", "json");
  for (const std::string& path : {path_to_rows(text), std::string(), std::string("*")}) {
    if (const auto keys = mapping_for_rows(json_rows(text, path), json_rows(again, path)))
      return toml_line("read", "json") + (path.empty() ? "" : toml_line("rows", printable(path))) +
             *keys;
  }
  if (const auto keys = mapping_for_rows(csv_rows(text, {}), csv_rows(again, {})))
    return toml_line("read", "csv") + *keys;
  return mapping_for_log(text + "\n" + plain_text(first.err), again + "\n" + plain_text(second.err))
      .value_or("# No time was found in its output, so the whole process is timed.\n" +
                toml_line("read", "none"));
}

}  // namespace flopgate
