#include <fmt/format.h>

#include <set>

#include "store/note_format.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

// Printable text has nothing else that JSON must escape.
std::string note_string(std::string_view text) {
  return '"' + replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"") + '"';
}

// Fields stay in the order of their adding, so that the version comes first.
class NoteObject {
 public:
  NoteObject& json(std::string_view key, const std::string& value) {
    fields_.push_back(fmt::format("\"{}\":{}", key, value));
    return *this;
  }
  NoteObject& text(std::string_view key, const std::string& value) {
    return value.empty() ? *this : json(key, note_string(value));
  }
  NoteObject& list(std::string_view key, const Strings& values) {
    return json(key, "[" + join(values, ",") + "]");
  }
  std::string str() const { return "{" + join(fields_, ",") + "}"; }

 private:
  Strings fields_;
};

std::string note_figure(double figure) {
  return fmt::format("{:.6g}", figure);
}

NoteObject note_object(const BenchmarkId& id) {
  NoteObject object;
  object.text("suite", id.suite).text("executable", id.executable);
  object.json("name", note_string(id.name));
  if (id.occurrence != 1) object.json("occurrence", std::to_string(id.occurrence));
  return object;
}

NoteObject note_object(const RecordedBenchmark& benchmark) {
  NoteObject object = note_object(benchmark.id);
  if (benchmark.former_id) object.json("was", note_object(*benchmark.former_id).str());
  if (benchmark.nanoseconds) object.json("ns", note_figure(*benchmark.nanoseconds));
  if (const std::optional<Estimate>& paired = benchmark.paired) {
    object.json("ratio", note_figure(paired->ratio));
    object.list("interval",
                {note_figure(paired->interval->low), note_figure(paired->interval->high)});
    if (paired->finding == Finding::kWorse) object.json("worse", "true");
  }
  for (const RecordedCount& recorded : benchmark.counts) {
    NoteObject counted;
    counted.text("count", recorded.count.digits());
    if (recorded.base) counted.text("base", recorded.base->digits());
    if (recorded.slack > 0) counted.json("slack", note_figure(recorded.slack));
    object.json(name_of(recorded.metric), counted.str());
  }
  return object;
}

}  // namespace

std::string render_record(const Record& record) {
  NoteObject object;
  object.json("format", std::to_string(kNoteFormat)).text("id", record.id);
  if (record.date > 0) object.json("date", std::to_string(record.date));
  object.text("machine", record.machine);
  Strings details;
  for (const std::string& detail : record.machine_details) details.push_back(note_string(detail));
  if (!details.empty()) object.list("machine_details", details);
  object.text("base", record.base).text("selection", record.selection);
  object.text("failure", record.failure);
  Strings benchmarks;
  for (const RecordedBenchmark& one : record.benchmarks) {
    benchmarks.push_back(note_object(one).str());
  }
  return object.list("benchmarks", benchmarks).str() + "\n";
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
