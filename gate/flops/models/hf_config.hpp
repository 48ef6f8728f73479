// JSON as Python writes it. Numbers stay text, since a count may pass 2^64.
#pragma once

#include <rapidjson/document.h>

#include "flops/models/model.hpp"

namespace flopgate {

/// The JSON value that a text starts with.
struct LeadingJson {
  rapidjson::Document value;
  std::size_t end = 0;  ///< Where the value ends, or where it breaks.
  std::string fault;    ///< Why it breaks, if it does.
};

/// Drops a byte order mark; throws Error for UTF-16, and past the limit of size.
std::string_view checked_json_text(std::string_view text);

LeadingJson parse_leading_json(std::string_view text);

/// A string or a number as it is written; for any other value, what it is.
std::string spelling_of(const rapidjson::Value& value);

/// A strict view of one object of a Hugging Face config.json. A key that is needed and missing,
/// or a value of the wrong type, throws Error with the key.
class HfConfig {
 public:
  /// `object` must outlive this; `path` stands before its keys in messages.
  explicit HfConfig(const rapidjson::Value& object, std::string path = "");

  /// Whether the key is there and not null.
  bool has(std::string_view key) const;

  /// The object under `key` if there is one, and otherwise this one.
  HfConfig inner_or_self(std::string_view key) const;

  std::string text(std::string_view key) const;
  Strings texts(std::string_view key) const;

  /// False if it is absent or null.
  bool flag(std::string_view key) const;

  Size size(std::string_view key, Size least = 1) const;

  /// Nothing if it is null; the key itself must be there.
  std::optional<Size> size_or_null(std::string_view key, Size least = 1) const;

  /// `fallback` if it is absent or null, which defaults() then records.
  Size size_or(std::string_view key, Size fallback);

  /// A list of whole numbers from 0 to `most`; empty if it is absent or null.
  std::vector<Size> sizes(std::string_view key, Size most) const;

  const Strings& defaults() const { return defaults_; }

  [[noreturn]] void fail(std::string_view key, std::string_view message) const;

 private:
  const rapidjson::Value* find(std::string_view key) const;
  const rapidjson::Value& required(std::string_view key) const;
  rapidjson::Value::ConstArray list(std::string_view key) const;
  Size whole(std::string_view key, const rapidjson::Value& value, Size least, Size most) const;

  const rapidjson::Value* object_;
  std::string path_;
  Strings defaults_;
};

}  // namespace flopgate
