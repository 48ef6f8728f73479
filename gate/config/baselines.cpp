// Each kind of entry in baselines/: how it is read, and how it is written.
#include "config/baseline_entries.hpp"

#include <cmath>

#include "text/quantity.hpp"

namespace flopgate {
namespace {

std::string needed_text(const TomlTable& table, std::string_view key) {
  return printable(table.required(&TomlTable::text, key));
}

Count read_count(const TomlTable& table, std::string_view key) {
  const auto count = Count::parse(trim(table.required(&TomlTable::text_or_number, key)));
  if (!count) table.fail(key, "expected a whole number, in digits alone");
  return *count;
}

std::string text_line(std::string_view key, std::string_view text) {
  return fmt::format("{} = {}\n", key, toml_string(text));
}

void read_model_baselines(const TomlTable& top, const TakeEntry& take) {
  using Models = std::map<ModelCase, ModelCounts>;
  take(nullptr, {.models = Models()});
  std::set<ModelCase> seen;
  for (const TomlTable& table : top.tables("model")) {
    Strings keys = {"name", "seq", "claimed"};
    for (const Component component : all_components()) keys.emplace_back(name_of(component));
    table.allow_only(keys);
    const ModelCase id{needed_text(table, "name"), read_count(table, "seq").digits()};
    if (!seen.insert(id).second)
      table.fail("seq", "this model is listed twice at this length; delete one of the entries");
    ModelCounts counts;
    for (const Component component : all_components()) {
      if (is_size(component) && !table.has(name_of(component))) continue;
      counts.flops[component] = read_count(table, name_of(component));
    }
    for (const std::string& name : table.texts("claimed")) {
      const std::optional<Component> component = component_named(name);
      if (!component) table.fail("claimed", "expected attention, weights or total");
      counts.claimed.insert(*component);
    }
    take(&table, {.models = Models{{id, counts}}});
  }
}

using EntryList = std::optional<std::vector<BaselineEntry>>;

EntryList model_entries(const Baselines& baselines) {
  if (!baselines.models) return std::nullopt;
  std::vector<BaselineEntry> entries;
  for (const auto& [id, counts] : *baselines.models) {
    std::string text;
    for (const auto& [component, count] : counts.flops)
      text += text_line(name_of(component), count.digits());
    Strings claimed;
    for (const Component component : counts.claimed)
      claimed.push_back(toml_string(name_of(component)));
    if (!claimed.empty()) text += "claimed = [" + join(claimed, ", ") + "]\n";
    entries.push_back(
        {id.model, "[[model]]\n" + text_line("name", id.model) + text_line("seq", id.seq), text});
  }
  return entries;
}

BenchmarkId read_id(const TomlTable& table, Strings other_keys) {
  other_keys.insert(other_keys.end(), {"suite", "executable", "name", "occurrence"});
  table.allow_only(other_keys);
  const std::int64_t occurrence = table.integer("occurrence").value_or(1);
  if (occurrence < 1 || occurrence > 1'000'000) table.fail("occurrence", "it is out of range");
  return {needed_text(table, "suite"), needed_text(table, "executable"), needed_text(table, "name"),
          static_cast<int>(occurrence)};
}

void read_benchmarks(const TomlTable& top, const TakeEntry& take) {
  using Benchmarks = std::map<BenchmarkId, Counts>;
  take(nullptr, {.benchmarks = Benchmarks()});
  Strings metrics;
  for (const Metric metric : kExactMetrics) metrics.emplace_back(name_of(metric));
  std::set<BenchmarkId> seen;
  for (const TomlTable& table : top.tables("benchmark")) {
    const BenchmarkId id = read_id(table, metrics);
    if (!seen.insert(id).second)
      table.fail("name", "this benchmark is listed twice; delete one of the entries");
    Counts counts;
    for (const Metric metric : kExactMetrics) {
      if (table.has(name_of(metric))) counts.emplace(metric, read_count(table, name_of(metric)));
    }
    take(&table, {.benchmarks = Benchmarks{{id, counts}}});
  }
}

Metric read_metric(const TomlTable& table) {
  const std::string name = lower_case(trim(table.required(&TomlTable::text, "metric")));
  for (const Metric metric : kMetrics) {
    if (name == name_of(metric)) return metric;
  }
  table.fail("metric", "no metric has this name");
}

Baselines read_slower(const TomlTable& table) {
  table.allow_only({"match", "counter", "by", "amount", "reason", "base", "change", "measured"});
  const std::optional<double> by = table.parsed("by", parse_percent);
  const std::string reason = printable(table.text("reason").value_or(""));
  const double amount = table.number("amount").value_or(0);
  if (!(amount >= 0 && std::isfinite(amount))) table.fail("amount", "it must be zero or more");
  if (!by && !table.has("amount")) table.fail("by", "say how much slower, such as \"12%\"");
  if (trim(reason).empty()) table.fail("reason", "permission to be slower needs one");
  const Allowance allowance{needed_text(table, "match"),
                            table.text("counter").value_or(""),
                            by.value_or(0),
                            printable(table.text("base").value_or("")),
                            amount,
                            printable(table.text("change").value_or(""))};
  Baselines one{.allowances = {{allowance, reason}}};
  const std::optional<TomlTable> measured = table.table("measured");
  for (const std::string& name : measured ? measured->keys() : Strings()) {
    one.slowdowns[allowance][printable(name)] = 1 + measured->parsed(name, parse_percent).value();
  }
  return one;
}

void read_accepted(const TomlTable& top, const TakeEntry& take) {
  for (const TomlTable& table : top.tables("slower")) take(&table, read_slower(table));
  for (const TomlTable& table : top.tables("removed")) {
    Removal removal{read_id(table, {"metric", "base"})};
    removal.metric = table.has("metric") ? read_metric(table) : Metric::kTime;
    removal.base_commit = needed_text(table, "base");
    take(&table, {.removals = {removal}});
  }
  for (const TomlTable& table : top.tables("risen")) {
    Rise rise{read_id(table, {"metric", "from", "to", "base"})};
    rise.metric = read_metric(table);
    rise.base_commit = needed_text(table, "base");
    rise.from = read_count(table, "from").to_double();
    rise.to = read_count(table, "to").to_double();
    take(&table, {.rises = {rise}});
  }
}

void read_timings(const TomlTable& top, const TakeEntry& take) {
  for (const TomlTable& machine : top.tables("machine")) {
    machine.allow_only({"fingerprint", "timing"});
    const std::string fingerprint = needed_text(machine, "fingerprint");
    take(nullptr, {.timings = {{fingerprint, {}}}});
    for (const TomlTable& table : machine.tables("timing")) {
      const BenchmarkId id = read_id(table, {"counter", "median", "low", "high"});
      const auto figure = [&](const char* key) {
        const double value = table.required(&TomlTable::number, key);
        if (!std::isfinite(value)) table.fail(key, "expected a finite number");
        return value;
      };
      Baselines one;
      one.timings[fingerprint][{id, table.text("counter").value_or("")}] = {
          figure("median"), figure("low"), figure("high")};
      take(&table, one);
    }
  }
}

void read_moved_references(const TomlTable& top, const TakeEntry& take) {
  for (const TomlTable& table : top.tables("moved")) {
    table.allow_only({"match", "commit", "order"});
    const MovedReference moved{read_reference(table), table.integer("order").value_or(0)};
    const std::string match = needed_text(table, "match");
    take(&table, {.moved_references = {{match, moved}}});
  }
}

BaselineEntry entry_for(std::string_view table, const BenchmarkId& id) {
  return {id.name,
          fmt::format("[[{}]]\n{}{}{}{}", table, text_line("suite", id.suite),
                      text_line("executable", id.executable), text_line("name", id.name),
                      id.occurrence == 1 ? "" : fmt::format("occurrence = {}\n", id.occurrence))};
}

EntryList benchmark_entries(const Baselines& baselines) {
  if (!baselines.benchmarks) return std::nullopt;
  std::vector<BaselineEntry> entries;
  for (const auto& [id, counts] : *baselines.benchmarks) {
    std::string& text = entries.emplace_back(entry_for("benchmark", id)).values;
    for (const auto& [metric, count] : counts) text += text_line(name_of(metric), count.digits());
  }
  return entries;
}

BaselineEntry slower_entry(const Allowance& allowance, const Baselines& baselines) {
  BaselineEntry entry{allowance.match, "[[slower]]\n" + text_line("match", allowance.match)};
  if (!allowance.counter.empty()) entry.key += text_line("counter", allowance.counter);
  entry.key += allowance.amount > 0 ? fmt::format("amount = {:e}\n", allowance.amount)
                                    : text_line("by", format_percent(allowance.by));
  entry.key += text_line("reason", baselines.allowances.at(allowance)) +
               text_line("base", allowance.base_commit);
  if (!allowance.change.empty()) entry.key += text_line("change", allowance.change);
  if (!baselines.slowdowns.contains(allowance)) return entry;
  for (const auto& [name, ratio] : baselines.slowdowns.at(allowance)) {
    entry.key += fmt::format("measured.{} = \"{:.1f}%\"\n", toml_string(name), 100 * (ratio - 1));
  }
  return entry;
}

EntryList accepted_entries(const Baselines& baselines) {
  std::vector<BaselineEntry> entries;
  entries.reserve(baselines.allowances.size());
  for (const auto& [allowance, reason] : baselines.allowances) {
    entries.push_back(slower_entry(allowance, baselines));
  }
  for (const Removal& removal : baselines.removals) {
    std::string& text = entries.emplace_back(entry_for("removed", removal.id)).key;
    if (removal.metric != Metric::kTime) text += text_line("metric", name_of(removal.metric));
    text += text_line("base", removal.base_commit);
  }
  for (const Rise& rise : baselines.rises) {
    entries.emplace_back(entry_for("risen", rise.id)).key +=
        text_line("metric", name_of(rise.metric)) +
        text_line("from", fmt::format("{:.0f}", rise.from)) +
        text_line("to", fmt::format("{:.0f}", rise.to)) + text_line("base", rise.base_commit);
  }
  return entries;
}

EntryList timing_entries(const Baselines& baselines) {
  if (baselines.timings.empty()) return std::nullopt;
  std::vector<BaselineEntry> entries;
  for (const auto& [fingerprint, timings] : baselines.timings) {
    for (const auto& [key, timing] : timings) {
      BaselineEntry& entry = entries.emplace_back(entry_for("machine.timing", key.first));
      entry.heading = "[[machine]]\n" + text_line("fingerprint", fingerprint);
      if (!key.second.empty()) entry.key += text_line("counter", key.second);
      entry.values = fmt::format("median = {:.7g}\nlow = {:.7g}\nhigh = {:.7g}\n", timing.median,
                                 timing.low, timing.high);
    }
  }
  return entries;
}

EntryList moved_reference_entries(const Baselines& baselines) {
  std::vector<BaselineEntry> entries;
  entries.reserve(baselines.moved_references.size());
  for (const auto& [match, moved] : baselines.moved_references) {
    entries.push_back({match, "[[moved]]\n" + text_line("match", match) +
                                  text_line("commit", moved.commit) +
                                  fmt::format("order = {}\n", moved.order)});
  }
  return entries;
}

}  // namespace

std::span<const BaselineKind> baseline_kinds() {
  static const std::vector<BaselineKind> kinds = {
      {"benchmarks", {"benchmark"}, true, read_benchmarks, benchmark_entries},
      {"models", {"model"}, true, read_model_baselines, model_entries},
      {"accepted", {"slower", "removed", "risen"}, false, read_accepted, accepted_entries},
      {"timings", {"machine"}, true, read_timings, timing_entries},
      {"references", {"moved"}, false, read_moved_references, moved_reference_entries}};
  return kinds;
}

void add_baselines(Baselines& all, Baselines more) {
  const auto add_listed = [](auto& to, auto& from) {
    if (from) (to ? *to : to.emplace()).merge(*from);
  };
  add_listed(all.benchmarks, more.benchmarks);
  add_listed(all.models, more.models);
  all.allowances.merge(more.allowances);
  all.slowdowns.merge(more.slowdowns);
  all.removals.merge(more.removals);
  all.rises.merge(more.rises);
  for (auto& [fingerprint, timings] : more.timings) all.timings[fingerprint].merge(timings);
  for (const auto& [match, moved] : more.moved_references) {
    MovedReference& known = all.moved_references.try_emplace(match, moved).first->second;
    if (moved.order > known.order) known = moved;
  }
}

std::string read_reference(const TomlTable& top) {
  std::string commit = lower_case(trim(top.required(&TomlTable::text, "commit")));
  if (is_commit_id(commit)) return commit;
  top.fail("commit",
           "expected a full commit id; delete the file and run: flopgate accept --reference REV");
}

}  // namespace flopgate
