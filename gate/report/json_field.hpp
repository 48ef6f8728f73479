// Untrusted JSON, read with its types checked.
#pragma once

#include <json/json.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace flopgate {

/// A place in a document. Each accessor throws Error, naming the place, for a value of another
/// type. It refers to the document and to the fields that lead to it, so it must not outlive them.
class JsonField {
 public:
  explicit JsonField(const Json::Value& document) : value_(document) {}

  JsonField operator[](const char* key) const;
  const Json::Value& value() const { return value_; }
  bool is_present() const { return !value_.isNull(); }

  /// Printable, and empty if it is absent.
  std::string line() const;
  std::string lines() const;
  /// False if it is absent.
  bool flag() const;
  /// Finite.
  double number() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;

  /// What `read` makes of each element; nothing if the list is absent.
  template <typename Read>
  auto list(Read read) const {
    if (is_present() && !value_.isArray()) refuse("a list");
    std::vector<std::invoke_result_t<Read, const JsonField&>> items;
    items.reserve(value_.size());
    for (const Json::Value& item : value_) {
      items.push_back(std::invoke(read, JsonField(item, this, nullptr, items.size())));
    }
    return items;
  }

  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  JsonField(const Json::Value& value, const JsonField* parent, const char* key, std::size_t index)
      : value_(value), parent_(parent), key_(key), index_(index) {}

  std::string path() const;
  std::string raw_text() const;

  const Json::Value& value_;
  const JsonField* parent_ = nullptr;
  const char* key_ = nullptr;
  std::size_t index_ = 0;
};

}  // namespace flopgate
