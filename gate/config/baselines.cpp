#include "config/baselines.hpp"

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

std::map<ModelCase, ModelCounts> read_model_baselines(const TomlTable& top) {
  std::map<ModelCase, ModelCounts> models;
  for (const TomlTable& table : top.tables("model")) {
    table.allow_only({"name", "seq", "attention", "weights", "total", "claimed"});
    const auto [entry, is_new] =
        models.try_emplace({needed_text(table, "name"), read_count(table, "seq").digits()});
    if (!is_new)
      table.fail("seq", "this model is listed twice at this length; delete one of the entries");
    for (const Component component : kComponents) {
      entry->second.flops[component] = read_count(table, name_of(component));
    }
    for (const std::string& name : table.texts("claimed")) {
      const auto* component = std::ranges::find_if(
          kComponents, [&](Component c) { return name_of(c) == lower_case(trim(name)); });
      if (component == kComponents.end())
        table.fail("claimed", "expected attention, weights or total");
      entry->second.claimed.insert(*component);
    }
  }
  return models;
}

std::string model_baselines_text(const std::map<ModelCase, ModelCounts>& models) {
  std::string text;
  for (const auto& [id, counts] : models) {
    text += "\n[[model]]\n" + text_line("name", id.model) + text_line("seq", id.seq);
    for (const auto& [component, count] : counts.flops)
      text += text_line(name_of(component), count.digits());
    Strings claimed;
    for (const Component component : counts.claimed)
      claimed.push_back(toml_string(name_of(component)));
    if (!claimed.empty()) text += "claimed = [" + join(claimed, ", ") + "]\n";
  }
  return text;
}

constexpr std::int64_t kFormat = 1;

constexpr const char* kBenchmarksFile = "baselines/benchmarks.toml";
constexpr const char* kModelsFile = "baselines/models.toml";

std::optional<TomlTable> open_versioned(const TextOfFile& text_of, const char* file, Strings keys) {
  const std::optional<std::string> text = text_of(file);
  if (!text) return std::nullopt;
  const TomlTable top = TomlTable::parse(*text, file);
  const std::int64_t format = top.required(&TomlTable::integer, "format");
  if (format != kFormat) {
    top.fail("format", fmt::format("this flopgate reads format {}, not {}{}", kFormat, format,
                                   format > kFormat ? "; upgrade it" : ""));
  }
  keys.emplace_back("format");
  top.allow_only(keys);
  return top;
}

BenchmarkId read_id(const TomlTable& table, Strings other_keys) {
  other_keys.insert(other_keys.end(), {"suite", "executable", "name", "occurrence"});
  table.allow_only(other_keys);
  const std::int64_t occurrence = table.integer("occurrence").value_or(1);
  if (occurrence < 1 || occurrence > 1'000'000) table.fail("occurrence", "it is out of range");
  return {needed_text(table, "suite"), needed_text(table, "executable"), needed_text(table, "name"),
          static_cast<int>(occurrence)};
}

void read_benchmarks(const TomlTable& top, Baselines& baselines) {
  Strings metrics;
  for (const Metric metric : kExactMetrics) metrics.emplace_back(name_of(metric));
  auto& benchmarks = baselines.benchmarks.emplace();
  for (const TomlTable& table : top.tables("benchmark")) {
    const auto [entry, is_new] = benchmarks.try_emplace(read_id(table, metrics));
    if (!is_new) table.fail("name", "this benchmark is listed twice; delete one of the entries");
    for (const Metric metric : kExactMetrics) {
      if (table.has(name_of(metric)))
        entry->second.emplace(metric, read_count(table, name_of(metric)));
    }
  }
}

Metric read_metric(const TomlTable& table) {
  const std::string name = lower_case(trim(table.required(&TomlTable::text, "metric")));
  for (const Metric metric : kMetrics) {
    if (name == name_of(metric)) return metric;
  }
  table.fail("metric", "no metric has this name");
}

void read_accepted(const TomlTable& top, Baselines& baselines) {
  for (const TomlTable& table : top.tables("slower")) {
    table.allow_only({"match", "counter", "by", "amount", "reason", "base"});
    const std::optional<double> by = table.parsed("by", parse_percent);
    const std::string reason = printable(table.text("reason").value_or(""));
    const double amount = table.number("amount").value_or(0);
    if (!(amount >= 0 && std::isfinite(amount))) table.fail("amount", "it must be zero or more");
    if (!by && !table.has("amount")) table.fail("by", "say how much slower, such as \"12%\"");
    if (trim(reason).empty()) table.fail("reason", "permission to be slower needs one");
    baselines.allowances[{needed_text(table, "match"), table.text("counter").value_or(""),
                          by.value_or(0), printable(table.text("base").value_or("")), amount}] =
        reason;
  }
  for (const TomlTable& table : top.tables("removed")) {
    baselines.removals.insert({read_id(table, {"metric", "base"}),
                               table.has("metric") ? read_metric(table) : Metric::kTime,
                               needed_text(table, "base")});
  }
  for (const TomlTable& table : top.tables("risen")) {
    baselines.rises.insert({read_id(table, {"metric", "from", "to", "base"}), read_metric(table),
                            needed_text(table, "base"), read_count(table, "from").to_double(),
                            read_count(table, "to").to_double()});
  }
}

void read_timings(const TomlTable& top, Baselines& baselines) {
  for (const TomlTable& machine : top.tables("machine")) {
    machine.allow_only({"fingerprint", "timing"});
    StoredTimings& timings = baselines.timings[needed_text(machine, "fingerprint")];
    for (const TomlTable& table : machine.tables("timing")) {
      const BenchmarkId id = read_id(table, {"counter", "median", "low", "high"});
      const auto figure = [&](const char* key) {
        const double value = table.required(&TomlTable::number, key);
        if (!std::isfinite(value)) table.fail(key, "expected a finite number");
        return value;
      };
      timings[{id, table.text("counter").value_or("")}] = {figure("median"), figure("low"),
                                                           figure("high")};
    }
  }
}

std::string entry(std::string_view table, const BenchmarkId& id) {
  return fmt::format("\n[[{}]]\n{}{}{}{}", table, text_line("suite", id.suite),
                     text_line("executable", id.executable), text_line("name", id.name),
                     id.occurrence == 1 ? "" : fmt::format("occurrence = {}\n", id.occurrence));
}

std::string benchmarks_text(const std::map<BenchmarkId, Counts>& benchmarks) {
  std::string text;
  for (const auto& [id, counts] : benchmarks) {
    text += entry("benchmark", id);
    for (const auto& [metric, count] : counts) text += text_line(name_of(metric), count.digits());
  }
  return text;
}

std::string accepted_text(const Baselines& baselines) {
  std::string text;
  for (const auto& [allowance, reason] : baselines.allowances) {
    text += "\n[[slower]]\n" + text_line("match", allowance.match);
    if (!allowance.counter.empty()) text += text_line("counter", allowance.counter);
    text += allowance.amount > 0 ? fmt::format("amount = {:e}\n", allowance.amount)
                                 : text_line("by", format_percent(allowance.by));
    text += text_line("reason", reason) + text_line("base", allowance.base_commit);
  }
  for (const Removal& removal : baselines.removals) {
    text += entry("removed", removal.id);
    if (removal.metric != Metric::kTime) text += text_line("metric", name_of(removal.metric));
    text += text_line("base", removal.base_commit);
  }
  for (const Rise& rise : baselines.rises) {
    text += entry("risen", rise.id) + text_line("metric", name_of(rise.metric)) +
            text_line("from", fmt::format("{:.0f}", rise.from)) +
            text_line("to", fmt::format("{:.0f}", rise.to)) + text_line("base", rise.base_commit);
  }
  return text;
}

std::string timings_text(const Baselines& baselines) {
  std::string text;
  for (const auto& [fingerprint, timings] : baselines.timings) {
    text += "\n[[machine]]\n" + text_line("fingerprint", fingerprint);
    for (const auto& [key, timing] : timings) {
      text += entry("machine.timing", key.first);
      if (!key.second.empty()) text += text_line("counter", key.second);
      text += fmt::format("median = {:.7g}\nlow = {:.7g}\nhigh = {:.7g}\n", timing.median,
                          timing.low, timing.high);
    }
  }
  return text;
}

void read_reference(const TomlTable& top, Baselines& baselines) {
  baselines.reference = lower_case(trim(top.required(&TomlTable::text, "commit")));
  if (is_commit_id(*baselines.reference)) return;
  top.fail("commit",
           "expected a full commit id; delete the file and run: flopgate accept --reference REV");
}

}  // namespace

Baselines parse_baselines(const TextOfFile& text_of, std::map<std::string, std::string>* damage) {
  Baselines baselines;
  const auto read = [&](const char* file, const Strings& keys, const auto& add) {
    try {
      Baselines more = baselines;
      if (const auto top = open_versioned(text_of, file, keys)) add(*top, more);
      baselines = std::move(more);
    } catch (const Error& error) {
      if (damage == nullptr) throw;
      (*damage)[file] = error.what();
    }
  };
  read(kReferenceFile, {"commit"}, read_reference);
  read(kAcceptedFile, {"slower", "removed", "risen"}, read_accepted);
  read(kModelsFile, {"model"},
       [](const TomlTable& top, Baselines& all) { all.models = read_model_baselines(top); });
  read(kTimingsFile, {"machine"}, read_timings);
  read(kBenchmarksFile, {"benchmark"}, read_benchmarks);
  return baselines;
}

BaselineFiles changed_files(const Baselines& baselines, const Baselines& old) {
  BaselineFiles written;
  const auto write = [&](const char* file, const std::string& entries) {
    written.emplace_back(
        file, fmt::format("# Written by `flopgate accept`.\nformat = {}\n{}", kFormat, entries));
  };
  if (baselines.benchmarks && baselines.benchmarks != old.benchmarks) {
    write(kBenchmarksFile, benchmarks_text(*baselines.benchmarks));
  }
  if (baselines.models && baselines.models != old.models) {
    write(kModelsFile, model_baselines_text(*baselines.models));
  }
  if (baselines.allowances != old.allowances || baselines.removals != old.removals ||
      baselines.rises != old.rises) {
    write(kAcceptedFile, accepted_text(baselines));
  }
  if (baselines.timings != old.timings) write(kTimingsFile, timings_text(baselines));
  if (baselines.reference && baselines.reference != old.reference) {
    write(kReferenceFile, text_line("commit", *baselines.reference));
  }
  return written;
}

}  // namespace flopgate
