// Finds a table among the lines of a log. libcsv splits the lines.
#include <csv.h>

#include "harness/command/rows.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";

// That a quoted field may span.
constexpr std::size_t kMostLinesInARow = 50;

Strings cells_of(const std::string& line, char delimiter) {
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });
  Strings cells;
  const auto add = [](void* text, std::size_t size, void* into) {
    static_cast<Strings*>(into)->emplace_back(size == 0 ? "" : static_cast<char*>(text), size);
  };
  csv_parse(&parser, line.data(), line.size(), add, nullptr, &cells);
  csv_fini(&parser, add, nullptr, &cells);
  csv_free(&parser);
  return cells;
}

bool has_a_number(const Strings& cells) {
  return std::ranges::any_of(cells,
                             [](const std::string& cell) { return number_in(cell).has_value(); });
}

struct CsvHeader {
  Strings names;
  char delimiter;
  bool is_spaced;  // Sentences put a space behind a comma, and most tables do not.
};

bool is_spaced(const std::string& line, char delimiter) {
  return contains(line, std::string{delimiter, ' '});
}

// A name in another case is the one that is needed, unless the header has it in several.
void spell_as_needed(Strings& names, const Strings& needed) {
  for (const std::string& name : needed) {
    if (std::ranges::count(names, lower_case(name), lower_case) == 1)
      *std::ranges::find(names, lower_case(name), lower_case) = name;
  }
}

std::optional<CsvHeader> header_at(const Strings& lines, std::size_t at, const Strings& needed) {
  const std::string& line = lines[at];
  if (!needed.empty() && !contains(lower_case(line), lower_case(needed.front())))
    return std::nullopt;
  for (const char delimiter : kDelimiters) {
    Strings names = cells_of(line, delimiter);
    if (!names.empty() && names[0].starts_with('#')) names[0] = trim(names[0].substr(1));
    spell_as_needed(names, needed);
    const auto is_followed_by_a_row = [&](std::size_t by) {
      const Strings row = at + by < lines.size() ? cells_of(lines[at + by], delimiter) : Strings();
      return row.size() == names.size() && has_a_number(row);
    };
    const bool fits = needed.empty() ? names.size() > 1 && !has_a_number(names) &&
                                           (is_followed_by_a_row(1) || is_followed_by_a_row(2))
                                     : std::ranges::all_of(needed, [&](const std::string& name) {
                                         return std::ranges::count(names, name) > 0;
                                       });
    if (fits) return CsvHeader{std::move(names), delimiter, is_spaced(line, delimiter)};
  }
  return std::nullopt;
}

// The cells of the row that starts at a line, which moves to the row's last.
Strings cells_from(const Strings& lines, std::size_t& at, const CsvHeader& header) {
  std::string joined = lines[at];
  for (std::size_t end = at + 1; std::ranges::count(joined, '"') % 2 == 1 &&
                                 end < std::min(lines.size(), at + kMostLinesInARow);
       ++end) {
    if (end == at + 1 && !joined.starts_with('"') &&
        !contains(joined, std::string{header.delimiter, '"'}))
      break;
    joined += "\n" + lines[end];
    if (std::ranges::count(joined, '"') % 2 == 1) continue;
    Strings cells = cells_of(joined, header.delimiter);
    if (cells.size() != header.names.size()) break;
    at = end;
    return cells;
  }
  Strings cells = cells_of(lines[at], header.delimiter);
  if (cells.size() == header.names.size() + 1 && cells.back().empty()) cells.pop_back();
  return cells;
}

bool is_a_row(const std::string& line, const Strings& cells, const CsvHeader& header) {
  if (line.find_first_not_of(" -=:+|") == std::string::npos) return false;
  if (header.names.size() == 1) return cells.size() == 1 && !contains(cells[0], " ");
  const bool is_a_sentence = !header.is_spaced && is_spaced(line, header.delimiter);
  if (cells.size() == header.names.size()) return !is_a_sentence || has_a_number(cells);
  if (is_a_sentence || cells.size() == 1 || !has_a_number(cells)) return false;
  throw Error("a row has {} fields where the header has {}: {}", cells.size(), header.names.size(),
              last_lines(line, 1));
}

// With semicolons, a comma marks decimals; but 1,234 alone might be a thousand and more.
void read_decimal_commas(OutputRows& rows) {
  std::vector<std::string*> figures;
  bool is_certain = false;
  for (OutputRow& row : rows) {
    for (auto& [name, value] : row.fields) {
      const Strings parts = split(value, ',');
      if (parts.size() != 2 || !all_digits(parts[0]) || !all_digits(parts[1])) continue;
      figures.push_back(&value);
      is_certain |= parts[1].size() != 3 || parts[0].size() > 3 || parts[0] == "0";
    }
  }
  if (!is_certain) return;
  for (std::string* figure : figures) std::ranges::replace(*figure, ',', '.');
}

}  // namespace

OutputRows csv_rows(const std::string& text, const Strings& needed) {
  const Strings lines = split(text, '\n');
  std::optional<CsvHeader> header;
  OutputRows rows;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    auto found = header_at(lines, at, header && needed.empty() ? header->names : needed);
    if (found) {
      header = std::move(found);
      continue;
    }
    if (!header) continue;
    const std::string& line = lines[at];
    const Strings cells = cells_from(lines, at, *header);
    if (!is_a_row(line, cells, *header)) continue;
    OutputRow row;
    for (std::size_t i = 0; i < cells.size(); ++i)
      row.fields.emplace_back(header->names[i], cells[i]);
    add_row(rows, std::move(row));
  }
  if (header && header->delimiter == ';') read_decimal_commas(rows);
  return rows;
}

}  // namespace flopgate
