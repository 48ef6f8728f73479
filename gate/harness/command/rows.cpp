#include "harness/command/rows.hpp"

#include <charconv>

#include "text/error.hpp"

namespace flopgate {

const std::string* OutputRow::find(std::string_view name) const {
  const auto found = std::find_if(fields.rbegin(), fields.rend(),
                                  [&](const auto& field) { return field.first == name; });
  return found == fields.rend() ? nullptr : &found->second;
}

std::string OutputRow::shown() const {
  constexpr std::size_t kMostFields = 60;
  Strings pieces;
  for (std::size_t i = 0; i < std::min(fields.size(), kMostFields); ++i)
    pieces.push_back(
        fmt::format("{:.60}={:.40}", printable(fields[i].first), printable(fields[i].second)));
  return join(pieces, ", ") + (fields.size() > kMostFields ? ", ..." : "");
}

void add_row(OutputRows& rows, OutputRow row) {
  if (rows.size() == kMostRows) throw Error("it has more than the limit of {} rows", kMostRows);
  rows.push_back(std::move(row));
}

std::optional<double> number_in(std::string_view field) {
  field = trim(field);
  if (field.starts_with('+')) field.remove_prefix(1);
  double number = 0;
  const auto [end, failure] = std::from_chars(field.data(), field.data() + field.size(), number);
  if (failure != std::errc() || end != field.data() + field.size()) return std::nullopt;
  return number;
}

std::string plain_text(std::string_view output) {
  if (output.substr(0, 4).find('\0') != std::string_view::npos)
    throw Error("it holds zero bytes, as UTF-16 does; it must be UTF-8");
  output = without_byte_order_mark(output);
  std::string text;
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (output.substr(i).starts_with("\x1b[")) {
      i = std::min(output.find_first_not_of("0123456789;?", i + 2), output.size());
    } else if (!output.substr(i).starts_with("\r\n")) {
      text += output[i] == '\r' ? '\n' : output[i];
    }
  }
  return text;
}

OutputRows regex_rows(const std::string& text, const Pattern& pattern) {
  OutputRows rows;
  for (const auto& groups : pattern.find_all(text, kMostRows + 1))
    add_row(rows, {{groups.begin(), groups.end()}});
  return rows;
}

}  // namespace flopgate
