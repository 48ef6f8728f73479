#include <set>

#include "history/record.hpp"

namespace flopgate {
namespace {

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
}

}  // namespace

std::string render_record(const Record& record) {
  JsonWriter json({.digits = 6});
  return json.document([&] {
    json.field("format", kNoteFormat);  // first, where a reader of any version looks for it
    json.optional_field("id", record.id).optional_field("date", record.date);
    json.optional_field("machine", printable(record.machine))
        .optional_field("machine_details", record.machine_details);
    json.optional_field("base", record.base)
        .optional_field("selection", printable(record.selection));
    json.optional_field("failure", printable(record.failure));
    json.objects("benchmarks", record.benchmarks,
                 [&](const auto& one) { add_note_benchmark(json, one); });
  });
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
