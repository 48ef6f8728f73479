#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// A strict view of one table of a TOML file. An absent key gives nothing; a value of the wrong
/// type throws Error with the file, the line and the key.
class TomlTable {
 public:
  /// The top table of `text`, which came from `file`.
  static TomlTable parse(std::string_view text, const std::string& file);

  /// Throws Error for any other key, naming the nearest of these.
  void allow_only(const Strings& allowed) const;

  Strings keys() const;
  bool has(std::string_view key) const;
  bool is_flag(std::string_view key) const;
  bool is_table(std::string_view key) const;
  bool is_false(std::string_view key) const;

  std::optional<std::string> text(std::string_view key) const;
  std::optional<bool> flag(std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key) const;
  std::optional<double> number(std::string_view key) const;
  std::optional<TomlTable> table(std::string_view key) const;

  /// A string, or a number as its digits.
  std::optional<std::string> text_or_number(std::string_view key) const;

  /// Any value, as JSON on one line; "null" if it is absent.
  std::string json(std::string_view key) const;

  /// A list of strings; a single string is a list of one.
  Strings texts(std::string_view key) const;

  /// The same, with numbers as their digits.
  Strings texts_or_numbers(std::string_view key) const;

  /// A list of numbers; nothing if the value is anything else.
  std::optional<std::vector<double>> numbers(std::string_view key) const;

  /// The tables written `[[key]]`.
  std::vector<TomlTable> tables(std::string_view key) const;

  /// `convert(text_or_number(key))`, with this place added to any Error from it.
  template <typename Parse>
  auto parsed(std::string_view key, Parse convert) const
      -> std::optional<decltype(convert(std::string()))> {
    const std::optional<std::string> value = text_or_number(key);
    if (!value) return std::nullopt;
    try {
      return convert(*value);
    } catch (const Error& error) {
      fail(key, error.what());
    }
  }

  /// What `read` gives for a key that must be there: `required(&TomlTable::text, "name")`.
  template <typename Value>
  Value required(std::optional<Value> (TomlTable::*read)(std::string_view) const,
                 std::string_view key) const {
    if (!has(key)) fail(key, "this key is missing");
    return *(this->*read)(key);
  }

  /// "file:line" of a key, or of this table if it lacks the key.
  std::string where(std::string_view key) const;

  /// The line of its header, from 1.
  std::size_t line() const;

  [[noreturn]] void fail(std::string_view key, std::string_view message) const;

  struct Node;

 private:
  explicit TomlTable(Node node);

  std::shared_ptr<const Node> node_;
};

/// A TOML string literal for valid UTF-8.
std::string toml_string(std::string_view text);

}  // namespace flopgate
