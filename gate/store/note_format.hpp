// The text of a commit's note: a line of JSON for each record, with the version of its format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "verdict/record.hpp"

namespace flopgate {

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

/// All of `note`, followed by those lines of `more` that it lacks.
std::string with_lines(std::string_view note, std::string_view more);

}  // namespace flopgate
