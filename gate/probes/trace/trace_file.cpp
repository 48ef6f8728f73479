// One program writes and reads these files, so they are its own bytes and have no version.
#include <tuple>

#include "probes/trace/trace.hpp"

namespace flopgate::trace {
namespace {

template <typename Item>
auto members_of(Item& of) {
  if constexpr (requires { of.first; }) {
    return std::tie(of.first, of.second);
  } else if constexpr (std::is_same_v<Item, LoopMarks>) {
    return std::tie(of.start, of.resume, of.pause, of.finish, of.if_missing, of.if_nested,
                    of.iterations_at, of.plans, of.next_case, of.case_number, of.timer_table,
                    of.label);
  } else if constexpr (std::is_same_v<Item, Orders>) {
    return std::tie(of.task, of.marks, of.iterations, of.last_loop, of.launchers, of.enough_seconds,
                    of.most_seconds, of.timed_functions, of.own_folder);
  } else if constexpr (std::is_same_v<Item, SourceLine>) {
    return std::tie(of.function, of.file, of.line);
  } else if constexpr (std::is_same_v<Item, CallFrame>) {
    return std::tie(of.function, of.object, of.lines, of.is_standard, of.python_start);
  } else if constexpr (std::is_same_v<Item, CallStack>) {
    return std::tie(of.places, of.activity, of.amount);
  } else if constexpr (std::is_same_v<Item, Observation>) {
    return std::tie(of.counts, of.by_function);
  } else if constexpr (std::is_same_v<Item, CountedLoop>) {
    return std::tie(of.iterations, of.total, of.stacks);
  } else {
    return std::tie(of.error, of.is_refused, of.was_ended, of.ran_out, of.peak_bytes, of.loops,
                    of.frames, of.samples, of.includes_set_up);
  }
}

template <typename Item>
void pack(const Item& item, std::string& bytes) {
  if constexpr (std::is_scalar_v<Item>) {
    bytes.append(reinterpret_cast<const char*>(&item), sizeof item);
  } else if constexpr (requires { item.has_value(); }) {
    pack(item.has_value(), bytes);
    if (item) pack(*item, bytes);
  } else if constexpr (requires { item.size(); }) {
    pack(item.size(), bytes);
    for (const auto& element : item) pack(element, bytes);
  } else {
    std::apply([&](const auto&... member) { (pack(member, bytes), ...); },
               members_of(const_cast<Item&>(item)));
  }
}

template <typename Item>
Item unpack(std::string_view& bytes) {
  Item item{};
  if constexpr (std::is_scalar_v<Item>) {
    if (bytes.size() < sizeof item) throw Error("the tracer's file is cut off");
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&item), sizeof item));
  } else if constexpr (requires { item.has_value(); }) {
    if (unpack<bool>(bytes)) item = unpack<typename Item::value_type>(bytes);
  } else if constexpr (requires { typename Item::mapped_type; }) {
    using Entry = std::pair<typename Item::key_type, typename Item::mapped_type>;
    for (auto left = unpack<std::size_t>(bytes); left > 0; --left)
      item.insert(unpack<Entry>(bytes));
  } else if constexpr (requires { item.size(); }) {
    for (auto left = unpack<std::size_t>(bytes); left > 0; --left) {
      item.push_back(unpack<typename Item::value_type>(bytes));
    }
  } else {
    std::apply(
        [&]<typename... Member>(Member&... member) { ((member = unpack<Member>(bytes)), ...); },
        members_of(item));
  }
  return item;
}

template <typename Item>
void write_packed(const fs::path& file, const Item& item) {
  std::string bytes;
  pack(item, bytes);
  write_file(file, bytes);
}

template <typename Item>
Item read_packed(const fs::path& file) {
  const std::string all = read_file(file);
  std::string_view bytes = all;
  return unpack<Item>(bytes);
}

}  // namespace

void write_orders(const fs::path& folder, const Orders& orders) {
  write_packed(folder / "orders", orders);
}

Orders read_orders(const fs::path& folder) {
  return read_packed<Orders>(folder / "orders");
}

void write_trace(const fs::path& folder, const Trace& trace) {
  write_packed(folder / "trace", trace);
}

std::optional<Trace> read_trace(const fs::path& folder) {
  if (!fs::exists(folder / "trace")) return std::nullopt;
  return read_packed<Trace>(folder / "trace");
}

}  // namespace flopgate::trace
