// A result file as flat rows. It is streamed, because building the tree of a large file takes
// longer than all the rest of a comparison.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace flopgate {

/// The plain fields of one JSON object; lists, objects and nulls in it are left out.
struct ResultRow {
  using Field = std::variant<double, bool, std::string_view>;

  std::vector<std::pair<std::string_view, Field>> fields;

  /// The first field of this name and type, or `absent`. A counter may share a field's name.
  template <typename Type>
  Type get(std::string_view key, Type absent) const {
    for (const auto& [name, field] : fields) {
      if (name == key && std::holds_alternative<Type>(field)) return std::get<Type>(field);
    }
    return absent;
  }

  std::string_view text(std::string_view key) const { return get<std::string_view>(key, ""); }
};

struct ResultRows {
  ResultRow context;
  std::vector<ResultRow> benchmarks;
};

/// Parses in place: the rows point into `json`. Throws Error if it is cut off, malformed, nested
/// too deeply, or has no list of benchmarks.
ResultRows parse_rows(std::string& json);

}  // namespace flopgate
