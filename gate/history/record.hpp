// What one job found out about one commit, and the text of the note that holds it.
#pragma once

#include "evidence/evidence.hpp"

namespace flopgate {

struct RecordedCount {
  Metric metric;
  Count count;
  std::optional<Count> base;  ///< As the same job found it.
  double slack = 0;           ///< The share by which it may move without having changed.

  bool agrees_with(const Count& other) const;
};

/// A counter that a rule gates.
struct RecordedCounter {
  std::string name;
  double value = 0;
  std::optional<double> base;  ///< As the same job found it.
  bool has_moved = false;      ///< From the base, by more than its rule allows either way.
  bool is_worse = false;
};

struct RecordedBenchmark {
  BenchmarkId id;
  std::optional<BenchmarkId> former_id;  ///< The base's, if it differs.
  std::optional<double> nanoseconds;
  std::optional<Estimate> paired;  ///< Against the base. It has an interval, and is positive.
  std::vector<RecordedCount> counts;
  std::vector<RecordedCounter> counters;
};

struct Record {
  std::string id;         ///< Tells equal records apart. Empty if it was imported.
  std::int64_t date = 0;  ///< When it was measured, in seconds since 1970.
  std::string machine;
  /// What else may tell machines apart, but may also differ in every job, such as a host's name.
  Strings machine_details;
  std::string base;       ///< The commit that it was paired with, if any.
  std::string selection;  ///< The options that narrowed it, if any.
  std::string failure;    ///< Why the commit could not be measured.
  std::vector<RecordedBenchmark> benchmarks;
  Strings toolchain;  ///< The compilers, and an imported file's chosen keys.
};

/// The figures of each benchmark that the head ran, and of each component of its models.
std::vector<RecordedBenchmark> figures_to_record(const Evidence& evidence);

// The text of a commit's note: a line of JSON for each record, with the version of its format.

inline constexpr int kNoteFormat = 1;

struct Note {
  std::vector<Record> records;  ///< All their text is printable.
  std::string damage;           ///< What is wrong with the first line that was skipped as damaged.
  bool is_newer = false;        ///< Whether it holds something in a later format.
};

/// Reads what it can, whatever the text.
Note parse_note(std::string_view text);

/// One line, with its line feed.
std::string render_record(const Record& record);

/// The line of an imported record, marked with the import that brought it.
std::string with_import(std::string_view line, const std::string& import);

/// For an imported record's line, its import, which is empty if it names none; else nothing.
std::optional<std::string> import_of(std::string_view line);

/// Such a line as render_record() gives it.
std::string without_import(std::string_view line);

/// All of `note`, followed by those lines of `more` that it lacks.
std::string with_lines(std::string_view note, std::string_view more);

}  // namespace flopgate
