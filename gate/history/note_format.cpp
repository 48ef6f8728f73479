// Reads and writes the text of a commit's note.
#include <rapidjson/document.h>

#include <cmath>

#include "history/record.hpp"

namespace flopgate {
namespace {

using NoteValue = rapidjson::Value;

constexpr std::string_view kLineStart = R"({"format":1,)";

// A field may be absent, but not of another type.
const NoteValue* note_field(const NoteValue& object, std::string_view key,
                            bool (NoteValue::*has_type)() const) {
  if (!object.IsObject()) throw Error("something else stands where an object belongs");
  const auto found = object.FindMember(NoteValue(rapidjson::StringRef(key.data(), key.size())));
  if (found == object.MemberEnd()) return nullptr;
  if (!(found->value.*has_type)()) throw Error("its \"{}\" has the wrong type", key);
  return &found->value;
}

std::string note_text(const NoteValue* text) {
  if (text == nullptr) return "";
  if (!text->IsString()) throw Error("something else stands where text belongs");
  return printable({text->GetString(), text->GetStringLength()});
}

std::string note_text(const NoteValue& object, std::string_view key) {
  return note_text(note_field(object, key, &NoteValue::IsString));
}

std::optional<double> note_number(const NoteValue* number) {
  constexpr double kLargest = 1e18;
  if (number == nullptr) return std::nullopt;
  const double value = number->IsNumber() ? number->GetDouble() : -1;
  if (value == 0 || (value >= 1 / kLargest && value <= kLargest)) return value;
  throw Error("it holds a figure that is negative or out of range");
}

std::optional<double> note_number(const NoteValue& object, std::string_view key) {
  return note_number(note_field(object, key, &NoteValue::IsNumber));
}

std::optional<Count> note_count(const NoteValue& object, std::string_view key) {
  const NoteValue* digits = note_field(object, key, &NoteValue::IsString);
  if (digits == nullptr) return std::nullopt;
  std::optional<Count> count = Count::parse({digits->GetString(), digits->GetStringLength()});
  if (!count) throw Error("its \"{}\" is no count", key);
  return count;
}

BenchmarkId note_id(const NoteValue& object) {
  const NoteValue* occurrence = note_field(object, "occurrence", &NoteValue::IsInt);
  if (!object.HasMember("name")) throw Error("a benchmark has no name");
  return {note_text(object, "suite"), note_text(object, "executable"), note_text(object, "name"),
          occurrence != nullptr ? occurrence->GetInt() : 1};
}

std::optional<Estimate> note_ratio(const NoteValue& object) {
  const std::optional<double> ratio = note_number(object, "ratio");
  if (!ratio) return std::nullopt;
  const NoteValue* ends = note_field(object, "interval", &NoteValue::IsArray);
  if (ends == nullptr || ends->Size() != 2) throw Error("a ratio has no interval");
  const Interval interval{note_number(&(*ends)[0]).value(), note_number(&(*ends)[1]).value()};
  if (*ratio == 0 || interval.low == 0 || interval.high < interval.low) {
    throw Error("a ratio or its interval is impossible");
  }
  const NoteValue* worse = note_field(object, "worse", &NoteValue::IsBool);
  return Estimate{worse != nullptr && worse->GetBool() ? Finding::kWorse : Finding::kUndecided,
                  *ratio, interval};
}

RecordedCounter note_counter(const NoteValue& object) {
  const NoteValue* value = note_field(object, "value", &NoteValue::IsNumber);
  const NoteValue* base = note_field(object, "base", &NoteValue::IsNumber);
  if (value == nullptr) throw Error("a counter has no value");
  RecordedCounter counter{note_text(object, "name"), value->GetDouble()};
  if (base == nullptr) return counter;
  const std::string move = note_text(object, "move");
  return {counter.name, counter.value, base->GetDouble(), !move.empty(), move == "worse"};
}

RecordedBenchmark note_benchmark(const NoteValue& object) {
  RecordedBenchmark benchmark{note_id(object)};
  benchmark.nanoseconds = note_number(object, "ns");
  benchmark.paired = note_ratio(object);
  if (const NoteValue* former = note_field(object, "was", &NoteValue::IsObject)) {
    benchmark.former_id = note_id(*former);
  }
  for (const Metric metric : kRecordedMetrics) {
    const NoteValue* counted = note_field(object, name_of(metric), &NoteValue::IsObject);
    if (counted == nullptr) continue;
    std::optional<Count> count = note_count(*counted, "count");
    if (!count) throw Error("its \"{}\" has no count", name_of(metric));
    benchmark.counts.push_back({metric, std::move(*count), note_count(*counted, "base"),
                                note_number(*counted, "slack").value_or(0)});
  }
  if (const NoteValue* counters = note_field(object, "counters", &NoteValue::IsArray)) {
    for (const NoteValue& one : counters->GetArray())
      benchmark.counters.push_back(note_counter(one));
  }
  return benchmark;
}

Strings note_texts(const NoteValue& object, std::string_view key, std::size_t most) {
  const NoteValue* list = note_field(object, key, &NoteValue::IsArray);
  if (list == nullptr) return {};
  if (list->Size() > most) throw Error("it has too many {}", key);
  Strings texts;
  for (const NoteValue& one : list->GetArray()) texts.push_back(note_text(&one));
  return texts;
}

Record note_record(const NoteValue& object) {
  Record record{.id = note_text(object, "id"),
                .date = std::llround(note_number(object, "date").value_or(0)),
                .machine = note_text(object, "machine"),
                .base = note_text(object, "base"),
                .selection = note_text(object, "selection"),
                .failure = note_text(object, "failure")};
  record.machine_details = note_texts(object, "machine_details", 16);
  record.toolchain = note_texts(object, "toolchain", 256);
  const NoteValue* benchmarks = note_field(object, "benchmarks", &NoteValue::IsArray);
  if (benchmarks == nullptr || record.machine.empty())
    throw Error("it lacks machine or benchmarks");
  record.benchmarks.reserve(benchmarks->Size());
  for (const NoteValue& one : benchmarks->GetArray()) {
    record.benchmarks.push_back(note_benchmark(one));
  }
  return record;
}

// Nothing else is assumed of a later format than that it names its version first.
bool names_later_format(std::string_view text) {
  constexpr std::string_view kKey = "\"format\"";
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of("{ \t\r\n"), text.size()));
  if (!text.starts_with(kKey)) return false;
  text.remove_prefix(std::min(text.find(':'), text.size() - 1) + 1);
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::strtod(std::string(text.substr(0, 20)).c_str(), nullptr) > kNoteFormat;
}

void read_note_line(std::string line, Note& note) {
  rapidjson::Document json;
  // Without recursion, so that no depth of nesting can exhaust the stack.
  json.ParseInsitu<rapidjson::kParseIterativeFlag>(line.data());
  if (json.HasParseError() || !json.IsObject()) throw Error("it is cut off or is no JSON object");
  const double format = note_number(json, "format").value_or(0);
  if (format > kNoteFormat) {
    note.is_newer = true;
  } else if (format == kNoteFormat) {
    note.records.push_back(note_record(json));
  } else {
    throw Error("it names no format");
  }
}

void add_note_id(JsonWriter& json, const BenchmarkId& id) {
  json.optional_field("suite", id.suite)
      .optional_field("executable", id.executable)
      .field("name", id.name);
  if (id.occurrence != 1) json.field("occurrence", id.occurrence);
}

void add_note_benchmark(JsonWriter& json, const RecordedBenchmark& benchmark) {
  add_note_id(json, benchmark.id);
  if (benchmark.former_id) json.field("was", [&] { add_note_id(json, *benchmark.former_id); });
  json.optional_field("ns", benchmark.nanoseconds);
  if (const std::optional<Estimate>& paired = benchmark.paired) {
    json.field("ratio", paired->ratio).field("interval", paired->interval);
    json.optional_field("worse", paired->finding == Finding::kWorse);
  }
  for (const RecordedCount& recorded : benchmark.counts) {
    json.field(std::string(name_of(recorded.metric)).c_str(), [&] {
      json.field("count", recorded.count).optional_field("base", recorded.base);
      if (recorded.slack > 0) json.field("slack", recorded.slack);
    });
  }
  if (benchmark.counters.empty()) return;
  json.objects("counters", benchmark.counters, [&](const RecordedCounter& counter) {
    json.field("name", counter.name).field("value", counter.value);
    if (counter.base) json.field("base", *counter.base);
    if (counter.has_moved) json.field("move", counter.is_worse ? "worse" : "better");
  });
}

}  // namespace

Note parse_note(std::string_view text) {
  text = without_byte_order_mark(text);
  Note note{.is_newer = names_later_format(text)};
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (trim(line).empty()) continue;
    try {
      if (!trim(line).starts_with('{')) {
        // Without the cost of throwing, as a foreign note may have millions of such lines.
        if (note.damage.empty()) throw Error("it is no JSON object");
      } else if (names_later_format(line)) {
        note.is_newer = true;
      } else {
        read_note_line(std::string(line), note);
      }
    } catch (const Error& error) {
      if (note.damage.empty()) note.damage = fmt::format("line {}: {}", number, error.what());
    }
  }
  return note;
}

std::string render_record(const Record& record) {
  JsonWriter json({.digits = 6});
  return json.document([&] {
    json.field("format", kNoteFormat);  // first, where a reader of any version looks for it
    json.optional_field("id", record.id).optional_field("date", record.date);
    json.optional_field("machine", printable(record.machine))
        .optional_field("machine_details", record.machine_details)
        .optional_field("toolchain", record.toolchain);
    json.optional_field("base", record.base)
        .optional_field("selection", printable(record.selection));
    json.optional_field("failure", printable(record.failure));
    json.objects("benchmarks", record.benchmarks,
                 [&](const auto& one) { add_note_benchmark(json, one); });
  });
}

std::string with_import(std::string_view line, const std::string& import) {
  return fmt::format(R"({}"import":"{}",{})", kLineStart, import, line.substr(kLineStart.size()));
}

std::optional<std::string> import_of(std::string_view line) {
  if (!line.starts_with(kLineStart)) return std::nullopt;
  line.remove_prefix(kLineStart.size());
  if (line.starts_with(R"("machine":)")) return "";  // a measured record has its id here
  constexpr std::string_view kKey = R"("import":")";
  if (!line.starts_with(kKey)) return std::nullopt;
  return std::string(line.substr(kKey.size(), line.find('"', kKey.size()) - kKey.size()));
}

std::string without_import(std::string_view line) {
  if (import_of(line).value_or("").empty()) return std::string(line);
  return fmt::format("{}{}", kLineStart, line.substr(line.find(',', kLineStart.size()) + 1));
}

std::string with_lines(std::string_view note, std::string_view more) {
  std::set<std::string> known = {""};
  for (const std::string& line : split(note, '\n')) known.emplace(trim(line));
  std::string text(note);
  for (const std::string& line : split(more, '\n')) {
    if (!known.emplace(trim(line)).second) continue;
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    text += line + "\n";
  }
  return text;
}

}  // namespace flopgate
