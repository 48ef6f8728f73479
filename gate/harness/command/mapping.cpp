#include "harness/command/mapping.hpp"

#include <cmath>

#include "text/glob.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Repetitions that differ by more than this are seldom noise.
constexpr double kWidestRepetitions = 3;

Strings fields_in(const std::string& text) {
  static const Pattern placeholder(R"(\{(?<field>[^{}]+)\})");
  Strings fields;
  for (const auto& found : placeholder.find_all(text, text.size()))
    fields.push_back(found.at("field"));
  return fields;
}

std::string filled(const std::string& text, const OutputRow& row) {
  Placeholders values;
  for (const std::string& field : fields_in(text)) {
    const std::string* value = row.find(field);
    if (value == nullptr) throw Error("a row has no field '{}'. It has: {}", field, row.shown());
    values["{" + field + "}"] = trim(*value);
  }
  return expand_plain(text, values);
}

std::map<std::string, Strings> read_marks(const TomlTable& table, std::string_view key) {
  std::map<std::string, Strings> marks;
  if (table.is_table(key)) {
    const TomlTable fields = *table.table(key);
    for (const std::string& field : fields.keys()) {
      for (const std::string& glob :
           fields.is_flag(field) ? Strings{fields.json(field)} : fields.texts_or_numbers(field))
        marks[field].push_back(lower_case(glob));
    }
  } else if (const auto field = table.text(key)) {
    marks[fields_in(*field).empty() ? *field : fields_in(*field)[0]];
  }
  return marks;
}

std::optional<std::string> mark_on(const OutputRow& row,
                                   const std::map<std::string, Strings>& marks) {
  for (const auto& [field, globs] : marks) {
    const std::string* value = row.find(field);
    if (value == nullptr) continue;
    const std::string word = lower_case(trim(*value));
    if (globs.empty()
            ? !any_glob_matches({"", "false", "no", "none", "null"}, word) && number_in(word) != 0.0
            : any_glob_matches(globs, word))
      return fmt::format("{} is {}", field, last_lines(*value, 1));
  }
  return std::nullopt;
}

// Without a name for them they would count as repetitions, and their median would hide most.
void refuse_unnamed_cases(const OutputRows& rows, const Strings& spoken_for) {
  for (const OutputRow& row : rows) {
    for (const auto& [field, value] : row.fields) {
      const std::string* first = rows[0].find(field);
      if (first == nullptr || *first == value || number_in(value.substr(0, 1)) ||
          number_in(value) || std::ranges::count(spoken_for, field) > 0)
        continue;
      throw Error("its rows differ in '{0}'; name them, as with case = \"{{{0}}}\". One has: {1}",
                  field, row.shown());
    }
  }
}

}  // namespace

Mapping::Mapping(const Suite& suite) : suite_(suite.name), has_cases_(!suite.cases.empty()) {
  if (!suite.table) return;
  const TomlTable& table = *suite.table;
  pattern_ = table.parsed("pattern", [](const std::string& text) { return Pattern(text); });
  is_rate_ = table.has("rate");
  const char* figure_key = is_rate_ ? "rate" : "time";
  name_ = table.text("case").value_or("");
  figure_ = table.text(figure_key).value_or("");
  path_ = table.text("rows").value_or("");
  failed_ = read_marks(table, "failed");
  skipped_ = read_marks(table, "skipped");
  format_ = lower_case(trim(table.text("read").value_or(pattern_          ? "regex"
                                                        : figure_.empty() ? "json"
                                                                          : "")));
  const std::int64_t skip = table.integer("skip_first").value_or(0);
  skip_first_ = static_cast<std::size_t>(skip);

  const auto require = [&](bool holds, const char* key, const char* otherwise) {
    if (!holds) table.fail(key, otherwise);
  };
  require(any_glob_matches({"csv", "json", "regex", "none"}, format_), "read",
          "expected csv, json, regex or none");
  require(skip >= 0, "skip_first", "it must be zero or more");
  require(!is_rate_ || !table.has("time"), "rate",
          "give it or time, not both; to audit a rate beside a time, give a rule flops_rate = "
          "\"{field} TFLOP/s\"");
  require(pattern_.has_value() == (format_ == "regex"), "pattern", "it goes with read = \"regex\"");
  require(path_.empty() || format_ == "json", "rows", "it goes with read = \"json\"");
  require(!table.has(figure_key) || !fields_in(figure_).empty(), figure_key,
          "name a field in braces, as in \"{avg} us\"");
  require(!is_rate_ || (fields_in(figure_).size() == 1 && trim(figure_).starts_with('{')), "rate",
          "expected one field, as in \"{tokens_per_s}\"");
  require(!figure_.empty() || times_the_process() || format_ == "json", "time",
          "say which field it is, as in time = \"{avg} us\"; or give rate");
  for (const char* key : {"time", "rate", "failed", "skipped", "skip_first", "output"})
    require(!times_the_process() || !table.has(key), key,
            "read = \"none\" times the whole process, and reads no rows");
  for (const char* key : {"case", "rows", "failed", "skipped", "skip_first"})
    require(!figure_.empty() || times_the_process() || !table.has(key), key,
            "it needs time or rate");
  require(!times_the_process() || needed_fields().empty(), "case",
          "read = \"none\" gives no fields");
  if (is_rate_) figure_ = "{" + fields_in(figure_)[0] + "}";
}

Strings Mapping::needed_fields() const {
  Strings fields = fields_in(figure_);
  append(fields, fields_in(name_));
  if (has_cases_) std::erase(fields, "case");
  return fields;
}

std::optional<std::string> Mapping::only_name(const std::optional<std::string>& one_case) const {
  if (figure_.empty() && !times_the_process()) return std::nullopt;
  if (name_.empty()) return one_case.value_or(suite_);
  const std::string name = one_case ? replace_all(name_, "{case}", *one_case) : name_;
  return fields_in(name_).size() == (one_case && contains(name_, "{case}") ? 1U : 0U)
             ? std::optional(name)
             : std::nullopt;
}

OutputRows Mapping::rows_in(const std::string& text) const {
  if (pattern_) return regex_rows(text, *pattern_);
  Strings needed = needed_fields();
  OutputRows rows = format_ == "csv" ? csv_rows(text, needed) : json_rows(text, path_);
  const OutputRows all = rows.empty()
                             ? (format_ == "csv" ? csv_rows(text, {}) : json_rows(text, ""))
                             : OutputRows{rows[0]};
  // A structured log has other objects too.
  std::erase_if(rows, [&](const OutputRow& row) {
    return !mark_on(row, failed_) && std::ranges::none_of(needed, [&](const std::string& field) {
      return row.find(field) != nullptr;
    });
  });
  if (rows.empty() && !all.empty()) {
    std::erase_if(needed, [&](const std::string& field) { return all[0].find(field) != nullptr; });
    const std::string path = format_ == "json" ? path_to_rows(text) : "";
    throw Error("no row has the field '{}'{}. The first has: {}",
                needed.empty() ? needed_fields()[0] : needed[0],
                path == path_ || path.empty() ? "" : fmt::format("; try rows = \"{}\"", path),
                all[0].shown());
  }
  for (const Marks* marks : {&failed_, &skipped_}) {
    for (const auto& mark : *marks) {
      if (format_ == "csv" && !rows.empty()) filled("{" + mark.first + "}", rows[0]);
    }
  }
  return rows;
}

double Mapping::time_in(const OutputRow& row) const {
  // 1,234 alone might have decimals.
  static const Pattern thousands(R"(^(?<all>[0-9]{1,3},[0-9]{3}(?:,[0-9]{3}|\.[0-9])))");
  std::string figure = filled(figure_, row);
  if (contains(figure, ",") && !thousands.find(figure).empty()) std::erase(figure, ',');
  const double time =
      is_rate_ ? kNanosecondsPerSecond / number_in(figure).value_or(0) : parse_nanoseconds(figure);
  if (!(time > 0 && std::isfinite(time)))
    throw Error("\"{}\" is no {} above zero", figure, is_rate_ ? "rate" : "time");
  return time;
}

Result Mapping::result_of(const std::vector<const OutputRow*>& rows) const {
  Result result{.outcome = Outcome::kRan};
  for (const auto& [marks, outcome] :
       {std::pair(&failed_, Outcome::kErrored), {&skipped_, Outcome::kSkipped}}) {
    for (const OutputRow* row : rows) {
      if (const auto mark = mark_on(*row, *marks)) return {.outcome = outcome, .message = *mark};
    }
  }
  if (rows.size() <= skip_first_)
    return {.outcome = Outcome::kFailed,
            .message = fmt::format("it has {}, and skip_first drops {}",
                                   counted(rows.size(), "row"), skip_first_)};
  for (const OutputRow* row : std::span(rows).subspan(skip_first_)) {
    double time = 0;
    try {
      time = time_in(*row);
    } catch (const Error& error) {
      return {.outcome = Outcome::kFailed,
              .message = contains(error.what(), row->shown())
                             ? error.what()
                             : fmt::format("{}. Its row has: {}", last_lines(error.what(), 1),
                                           row->shown())};
    }
    Run& run = result.runs.emplace_back(Run{time, time});
    for (const auto& [field, value] : row->fields) {
      const std::optional<double> number = number_in(value);
      if (number && !contains(figure_, "{" + field + "}")) run.counters[printable(field)] = *number;
    }
  }
  const auto [least, most] = std::ranges::minmax(result.runs, {}, &Run::real_nanoseconds);
  if (most.real_nanoseconds > kWidestRepetitions * least.real_nanoseconds)
    result.warning =
        "rows of one name differ widely, and only their median is timed; tell different cases "
        "apart with case, and drop warm-up with skip_first";
  return result;
}

std::vector<Benchmark> Mapping::benchmarks_of(OutputRows rows,
                                              const std::optional<std::string>& one_case) const {
  Strings spoken_for = fields_in(figure_);
  for (const Marks* marks : {&failed_, &skipped_}) {
    for (const auto& mark : *marks) spoken_for.push_back(mark.first);
  }
  if (name_.empty()) refuse_unnamed_cases(rows, spoken_for);
  Strings names;
  std::map<std::string, std::vector<const OutputRow*>> by_name;
  for (OutputRow& row : rows) {
    if (one_case) row.fields.emplace_back("case", *one_case);
    const std::string name = name_.empty() ? one_case.value_or(suite_) : filled(name_, row);
    if (trim(name).empty()) throw Error("a row has an empty name. It has: {}", row.shown());
    if (!by_name.contains(name)) names.push_back(name);
    by_name[name].push_back(&row);
  }
  std::vector<Benchmark> benchmarks;
  for (const std::string& name : names)
    benchmarks.push_back(found_case(name, result_of(by_name[name])));
  return benchmarks;
}

std::vector<Benchmark> Mapping::read(std::string_view output,
                                     const std::optional<std::string>& one_case) const {
  return in_context("its output", [&] {
    const std::string text = plain_text(output);
    std::vector<Benchmark> benchmarks =
        figure_.empty() ? read_interchange(text) : benchmarks_of(rows_in(text), one_case);
    if (!benchmarks.empty()) return benchmarks;
    if (trim(text).empty()) throw Error("it is empty");
    throw Error("{}. It ends:\n{}",
                figure_.empty() ? "it is neither Bencher's nor github-action-benchmark's JSON, so "
                                  "the suite needs read, and time or rate"
                : pattern_      ? "the pattern matches nothing"
                                : fmt::format("it has no rows of {} with {}", format_,
                                              join(needed_fields(), " and ")),
                last_lines(text, 3));
  });
}

}  // namespace flopgate
