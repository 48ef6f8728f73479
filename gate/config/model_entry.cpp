#include <set>

#include "config/config.hpp"
#include "text/quantity.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

std::string read_words(const TomlTable& table, std::string_view key) {
  std::string text(trim(table.required(&TomlTable::text, key)));
  if (text.empty()) table.fail(key, "it is empty");
  return text;
}

template <typename Make>
auto blaming(const TomlTable& table, std::string_view key, Make make) {
  try {
    return make();
  } catch (const Error& error) {
    table.fail(key, error.what());
  }
}

std::vector<Count> read_amounts(const TomlTable& table, std::string_view key) {
  std::vector<Count> amounts;
  for (const std::string& text : table.texts_or_numbers(key)) {
    amounts.push_back(blaming(table, key, [&] { return parse_amount(text); }));
  }
  if (amounts.empty() && table.has(key)) table.fail(key, "the list is empty");
  return amounts;
}

std::vector<Workload> read_workloads(const TomlTable& table) {
  WorkloadRequest request{.batch = table.parsed("batch", parse_amount),
                          .pass = table.parsed("pass", parse_pass),
                          .pairs = table.parsed("pairs", parse_pairs),
                          .documents = read_amounts(table, "documents"),
                          .new_tokens = table.parsed("new_tokens", parse_amount)};
  const auto requested = [&] { return workload_of(request); };
  if (!table.has("seq")) return {blaming(table, "seq", requested)};
  std::vector<Workload> workloads;
  std::set<std::string> seen;
  for (const Count& length : read_amounts(table, "seq")) {
    if (!seen.insert(length.digits()).second)
      table.fail("seq", length.digits() + " is there twice");
    request.seq = length;
    workloads.push_back(blaming(table, "seq", requested));
  }
  return workloads;
}

ModelEntry read_model_entry(const TomlTable& table) {
  table.allow_only({"name", "config", "seq", "batch", "pass", "pairs", "documents", "new_tokens",
                    "claim", "claim_tolerance", "advisory", "timeout"});
  ModelEntry entry{.where = table.where("name"),
                   .name = printable(read_words(table, "name")),
                   .config = read_words(table, "config"),
                   .workloads = read_workloads(table)};
  if (table.has("claim")) entry.claim = read_words(table, "claim");
  entry.claim_tolerance =
      table.parsed("claim_tolerance", parse_percent).value_or(entry.claim_tolerance);
  entry.advisory = table.flag("advisory").value_or(false);
  entry.timeout_seconds = table.parsed("timeout", parse_time_limit).value_or(entry.timeout_seconds);
  return entry;
}

}  // namespace

std::vector<ModelEntry> read_model_entries(const TomlTable& top) {
  std::vector<ModelEntry> entries;
  std::set<std::string> names;
  for (const TomlTable& table : top.tables("model")) {
    const ModelEntry& entry = entries.emplace_back(read_model_entry(table));
    if (!names.insert(entry.name).second) table.fail("name", "two models have this name");
  }
  return entries;
}

Placeholders claim_placeholders(const ModelEntry& entry, const Workload& workload) {
  Strings lengths;
  for (const Count& length : workload.documents) lengths.push_back(length.digits());
  return {{"{seq}", workload.seq.digits()},
          {"{batch}", workload.batch.digits()},
          {"{documents}", lengths.empty() ? workload.seq.digits() : join(lengths, ",")},
          {"{config}", entry.config}};
}

}  // namespace flopgate
