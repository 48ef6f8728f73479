// What a program printed, as rows of named fields. Every function throws Error with the cause.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "text/pattern.hpp"
#include "text/strings.hpp"

namespace flopgate {

inline constexpr std::size_t kMostRows = 100'000;

struct OutputRow {
  std::vector<std::pair<std::string, std::string>> fields;  ///< In the program's order.

  /// The last field of that name, or null.
  const std::string* find(std::string_view name) const;

  /// "op=add, n=64", cut to a length that a message can show.
  std::string shown() const;
};

using OutputRows = std::vector<OutputRow>;

/// Adds a row, within the limit.
void add_row(OutputRows& rows, OutputRow row);

/// A field as a number, which may be infinite or NaN.
std::optional<double> number_in(std::string_view field);

/// Without a byte order mark, carriage returns and a terminal's colours.
std::string plain_text(std::string_view output);

/// The header is the first line that has the `needed` fields; with none, the first that is followed
/// by a row with a number. Lines of a log, and repeats of the header, are left out.
OutputRows csv_rows(const std::string& text, const Strings& needed);

/// The objects at a dotted `path` in each document that starts a line. Lists on the way are
/// followed, and * stands for every member, whose name is then the field `key`. A row has the
/// fields of the objects around it too, and those of objects within it as `outer.inner`.
OutputRows json_rows(const std::string& text, const std::string& path);

/// The path to the first list of objects in the first document; empty if that is at its top.
std::string path_to_rows(const std::string& text);

OutputRows regex_rows(const std::string& text, const Pattern& pattern);

}  // namespace flopgate
