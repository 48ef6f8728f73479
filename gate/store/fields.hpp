// The kinds of value that every file of baselines holds.
#pragma once

#include <string>
#include <string_view>

#include "flops/count.hpp"
#include "text/printable.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

inline std::string needed_text(const TomlTable& table, std::string_view key) {
  return printable(table.required(&TomlTable::text, key));
}

inline Count read_count(const TomlTable& table, std::string_view key) {
  const auto count = Count::parse(trim(table.required(&TomlTable::text_or_number, key)));
  if (!count) table.fail(key, "expected a whole number, in digits alone");
  return *count;
}

inline std::string text_line(std::string_view key, std::string_view text) {
  return fmt::format("{} = {}\n", key, toml_string(text));
}

}  // namespace flopgate
