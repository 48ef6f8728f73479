// Writes JSON as it goes, for output too large to be built as a tree first.
#pragma once

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "text/printable.hpp"
#include "verdict/report.hpp"

namespace flopgate {

class JsonStream {
 public:
  template <typename Item>
  JsonStream& field(const char* key, const Item& item) {
    writer_.Key(key);
    put(item);
    return *this;
  }

  /// A list with what `each` returns for each item.
  template <typename Items, typename Each>
  JsonStream& list(const char* key, const Items& items, Each each) {
    writer_.Key(key);
    writer_.StartArray();
    for (const auto& item : items) put(std::invoke(each, item));
    writer_.EndArray();
    return *this;
  }

  /// A list with an object for each item, whose fields `each` adds.
  template <typename Items, typename Each>
  JsonStream& objects(const char* key, const Items& items, Each each) {
    return list(key, items, [&](const auto& item) { return [&] { each(item); }; });
  }

  JsonStream& fields_of(const BenchmarkId& id) {
    field("suite", id.suite).field("executable", id.executable);
    return field("name", id.name).field("occurrence", id.occurrence);
  }

  /// The whole text: one object, whose fields `fill` adds.
  template <typename Fill>
  std::string document(Fill fill) {
    put(fill);
    buffer_.Put('\n');
    return {buffer_.GetString(), buffer_.GetSize()};
  }

 private:
  // A function stands for an object, whose fields it adds.
  template <typename Item>
  void put(const Item& item) {
    if constexpr (std::is_invocable_v<Item>) {
      writer_.StartObject();
      item();
      writer_.EndObject();
    } else if constexpr (std::is_convertible_v<Item, std::string_view>) {
      const std::string text = printable_lines(item);
      writer_.String(text.data(), static_cast<unsigned>(text.size()));
    } else {
      writer_.Int64(static_cast<std::int64_t>(item));
    }
  }
  void put(bool flag) { writer_.Bool(flag); }
  void put(std::monostate /*nothing*/) { writer_.Null(); }
  void put(const Count& count) { put(count.digits()); }
  void put(const Interval& interval) { put(std::vector{interval.low, interval.high}); }
  void put(const Value& value) {
    std::visit([this](const auto& held) { this->put(held); }, value);
  }
  void put(double figure) {
    const std::string text = std::isfinite(figure) ? fmt::format("{:.7g}", figure) : "null";
    writer_.RawValue(text.data(), text.size(), rapidjson::kNumberType);
  }
  template <typename Item>
  void put(const std::optional<Item>& item) {
    item ? put(*item) : put(std::monostate());
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    writer_.StartArray();
    for (const Item& item : items) put(item);
    writer_.EndArray();
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace flopgate
