// Guesses a mapping from one run's output, for `init --command`.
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

std::size_t distinct(const OutputRows& rows, const Strings& fields) {
  std::set<Strings> seen;
  for (const OutputRow& row : rows) {
    Strings values;
    for (const std::string& field : fields)
      values.push_back(row.find(field) != nullptr ? *row.find(field) : "");
    seen.insert(std::move(values));
  }
  return seen.size();
}

bool counts_repetitions(const std::string& field) {
  return has_word(field,
                  {"step", "iter", "iteration", "epoch", "rep", "repetition", "run", "trial"});
}

// Words first, then numbers, each only if it tells more rows apart. A fraction is taken for a
// parameter only where it comes before all results, and nothing else accounts for the rows.
std::string proposed_name(const OutputRows& rows) {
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
          counts_repetitions(field) ||
          has_word(field, {"iters", "iterations", "runs", "date", "status", "timestamp"}))
        continue;
      const std::size_t before = distinct(rows, chosen);
      chosen.push_back(field);
      if (distinct(rows, chosen) > before ||
          (parts.empty() && !wants_number &&
           has_word(field, {"name", "op", "kernel", "benchmark", "case", "test"})))
        parts.push_back((wants_number ? printable(field) + ":{" : "{") + printable(field) + "}");
    }
  }
  return join(parts, "/");
}

std::optional<std::string> mapping_for_rows(OutputRows rows) {
  const auto rank = [](const auto& field) {
    return number_in(field.second) ? rank_of(field.first) : 0;
  };
  std::erase_if(rows, [&](const OutputRow& row) {
    return std::ranges::none_of(row.fields, [&](const auto& field) { return rank(field) > 0; });
  });
  if (rows.empty()) return std::nullopt;
  const std::string field = printable(std::ranges::max(rows[0].fields, {}, rank).first);
  const std::string name = proposed_name(rows);
  std::string text = name.empty() ? "" : toml_line("case", name);
  if (is_a_rate(field)) return text + toml_line("rate", "{" + field + "}");
  if (!unit_of(field).empty()) return text + toml_line("time", "{" + field + "} " + unit_of(field));
  return text +
         "# The unit is a guess. It changes no verdict, only the times that reports show.\n" +
         toml_line("time", "{" + field + "} ms");
}

std::optional<std::string> mapping_for_log(const std::string& text) {
  constexpr const char* kNumber = R"((?<time>[0-9.][0-9.,]*(?<!,)(?:e[-+]?[0-9]+)?|nan|inf))";
  const std::string unit = R"((?<unit>[num]?s(?:ec|econds)?)\b)";
  const std::array<std::array<std::string, 3>, 4> guesses = {{
      // Megatron-LM's, and MaxText's.
      {fmt::format(R"(time per iteration \((?<unit>ms)\): {})", kNumber), "", "{time} {unit}"},
      {fmt::format(R"(\b(?<unit>seconds): {})", kNumber), "", "{time} {unit}"},
      {fmt::format(R"((?i)\b(?:step|iter|iteration|epoch)\W+[0-9]+\b.*?\s{} ?{})", kNumber, unit),
       "", "{time} {unit}"},
      {fmt::format(R"(^ *(?<name>\S.*?)(?::[^\n]*?| )[ =]*\b{} ?{})", kNumber, unit), "{name}",
       "{time} {unit}"},
  }};
  for (const auto& [pattern, name, time] : guesses) {
    const OutputRows rows = regex_rows(text, Pattern(pattern));
    // A program may print its settings, such as "0 seconds".
    const auto is_zero = [](const OutputRow& row) { return number_in(*row.find("time")) == 0.0; };
    if (std::ranges::all_of(rows, is_zero)) continue;
    return toml_line("read", "regex") + toml_line("pattern", pattern) +
           (name.empty() ? "" : toml_line("case", name)) + toml_line("time", time) +
           (name.empty() && rows.size() > 2 ? "skip_first = 1 # warm-up\n" : "");
  }
  const std::string rate = R"(^.*?\b(?<rate>[0-9][0-9.,]*|nan|inf) ?[A-Za-z]+/s\b)";
  if (regex_rows(text, Pattern(rate)).size() != 1) return std::nullopt;
  return toml_line("read", "regex") + toml_line("pattern", rate) + toml_line("rate", "{rate}");
}

}  // namespace

std::string propose_mapping(std::string_view out, std::string_view err) {
  const std::string text = plain_text(out);
  if (!read_interchange(text).empty()) return toml_line("read", "json");
  for (const std::string& path : {path_to_rows(text), std::string(), std::string("*")}) {
    if (const auto keys = mapping_for_rows(json_rows(text, path)))
      return toml_line("read", "json") + (path.empty() ? "" : toml_line("rows", printable(path))) +
             *keys;
  }
  if (const auto keys = mapping_for_rows(csv_rows(text, {})))
    return toml_line("read", "csv") + *keys;
  return mapping_for_log(text + "\n" + plain_text(err))
      .value_or("# No time was found in its output, so the whole process is timed.\n" +
                toml_line("read", "none"));
}

}  // namespace flopgate
