// Reading and writing JSON, through RapidJSON.
#pragma once

#include <rapidjson/fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "text/strings.hpp"

namespace flopgate {

/// A place in a JsonDocument, which must outlive it. Its accessors throw Error, naming the place,
/// for a value of another type.
class JsonField {
 public:
  JsonField operator[](const char* key) const;

  bool is_present() const;
  bool is_text() const;
  bool is_list() const;

  /// Empty if it is absent. `line` and `lines` are printable too.
  std::string text() const;
  std::string line() const;
  std::string lines() const;

  /// False if it is absent.
  bool flag() const;
  double number() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;

  /// The elements of a list; none if it is absent.
  std::vector<JsonField> items() const;

  /// What `read` makes of each of them.
  template <typename Read>
  auto list(Read read) const {
    std::vector<std::invoke_result_t<Read, const JsonField&>> values;
    for (const JsonField& item : items()) values.push_back(std::invoke(read, item));
    return values;
  }

  /// For others' documents, whose shape may vary: these never throw. A path is dotted, and takes
  /// the first element of a list on its way. What is not there is absent, empty or zero.
  JsonField at(std::string_view path) const;
  std::string text_at(std::string_view path) const;
  std::int64_t number_at(std::string_view path) const;

  [[noreturn]] void refuse(std::string_view expected) const;

 private:
  friend class JsonDocument;

  const rapidjson::Value* top_ = nullptr;
  const rapidjson::Value* value_ = nullptr;   ///< Null if it is absent.
  const rapidjson::Value* parent_ = nullptr;  ///< With `key_`, it names what is absent.
  const char* key_ = nullptr;
};

class JsonDocument {
 public:
  JsonDocument() = default;

  /// Throws Error, with a message that starts "it", for what is no JSON or is past these limits.
  explicit JsonDocument(std::string_view text, int most_levels = 100,
                        std::size_t most_values = SIZE_MAX);

  JsonField top() const;

 private:
  std::shared_ptr<rapidjson::Document> document_;
};

/// Throws Error unless the document's "schema" is one that this version reads.
void require_schema(const JsonField& top, int latest);

/// Writes JSON as it goes. A type of the product is written by its `write_json(writer, value)`.
class JsonWriter {
 public:
  struct Style {
    int digits = 0;  ///< Significant ones; zero for as many as read back exactly.
    bool indents = false;
  };

  explicit JsonWriter(Style style);
  ~JsonWriter();

  template <typename Item>
  std::string document(const Item& item) {
    put(item);
    return finish();
  }

  template <typename Item>
  JsonWriter& field(const char* name, const Item& item) {
    key(name);
    put(item);
    return *this;
  }

  /// The same, unless the item is empty, false or nothing.
  template <typename Item>
  JsonWriter& optional_field(const char* name, const Item& item) {
    if constexpr (requires { item.empty(); }) {
      return item.empty() ? *this : field(name, item);
    } else {
      return item ? field(name, item) : *this;
    }
  }

  /// A list with what `each` returns for each item.
  template <typename Items, typename Each>
  JsonWriter& list(const char* name, const Items& items, Each each) {
    key(name);
    put_list([&] {
      for (const auto& item : items) put(std::invoke(each, item));
    });
    return *this;
  }

  /// A list with an object for each item, whose fields `each` adds.
  template <typename Items, typename Each>
  JsonWriter& objects(const char* name, const Items& items, Each each) {
    return list(name, items, [&](const auto& item) { return [&] { each(item); }; });
  }

  /// A function stands for an object, whose fields it adds. Text is made printable, and a figure
  /// that is not finite is null.
  template <typename Item>
  void put(const Item& item) {
    if constexpr (std::is_invocable_v<Item>) {
      put_object(item);
    } else if constexpr (std::is_convertible_v<Item, std::string_view>) {
      put_text(printable_lines(item));
    } else if constexpr (std::is_same_v<Item, bool>) {
      put_literal(item ? "true" : "false");
    } else if constexpr (std::is_integral_v<Item>) {
      put_literal(std::to_string(item));
    } else if constexpr (std::is_floating_point_v<Item>) {
      put_figure(item);
    } else if constexpr (requires { item.has_value(); }) {
      item ? put(*item) : put_literal("null");
    } else if constexpr (requires { item.begin(); }) {
      put_list([&] {
        for (const auto& element : item) put(element);
      });
    } else {
      write_json(*this, item);
    }
  }

  void key(const char* name);
  void put_object(const std::function<void()>& add_fields);
  void put_list(const std::function<void()>& add_items);
  void put_literal(std::string_view literal);

  /// The whole text, with a line feed at its end.
  std::string finish();

  /// Valid UTF-8, as it is.
  void put_text(std::string_view text);

 private:
  void put_figure(double figure);

  struct Output;
  Style style_;
  std::unique_ptr<Output> output_;
};

}  // namespace flopgate
