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
                          .new_tokens = table.parsed("new_tokens", parse_amount),
                          .patches = read_amounts(table, "patches"),
                          .prediction_layers = table.parsed("prediction_layers", parse_amount),
                          .weight_bits = table.parsed("weight_dtype", parse_dtype),
                          .cache_bits = table.parsed("kv_dtype", parse_dtype)};
  if (table.has("claim_counter")) {
    if (request.pairs.value_or(Convention::kDense) != Convention::kDense) {
      table.fail("pairs", "a framework's counter sees no mask, so its pairs are dense");
    }
    request.pairs = Convention::kDense;
  }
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

std::string read_choice(const TomlTable& table, std::string_view key, const Strings& words) {
  std::string word = lower_case(read_words(table, key));
  if (std::ranges::count(words, word) == 0) table.fail(key, "expected one of " + join(words, ", "));
  return word;
}

std::vector<Component> read_gated_sizes(const TomlTable& table) {
  std::set<Component> sizes;
  for (const std::string& name : table.texts("gate")) {
    const std::optional<Component> size = component_named(name);
    if (!size)
      table.fail("gate", "expected parameters, active_parameters, kv_cache_bytes or decode_bytes");
    if (is_size(*size)) sizes.insert(*size);
  }
  return {sizes.begin(), sizes.end()};
}

// The options of python_claim.py for a function that counts by itself.
Strings read_result_options(const TomlTable& table) {
  Strings options;
  Strings names;
  for (const std::string& name : table.texts("claim_returns")) {
    if (name != "_" && !component_named(name)) {
      table.fail("claim_returns",
                 "expected attention, weights, total, a gated size, or _ for none");
    }
    names.push_back(lower_case(trim(name)));
  }
  if (!names.empty()) options.push_back("--returns=" + join(names, ","));
  if (table.has("claim_unit")) {
    options.push_back("--unit=" + read_choice(table, "claim_unit",
                                              {"flops", "mflops", "gflops", "tflops", "pflops"}));
  }
  if (!options.empty() && table.has("claim_counter")) {
    table.fail("claim_counter",
               "it gives a total in FLOPs; leave claim_returns and claim_unit out");
  }
  return options;
}

// The command that calls a function, or runs a framework's counter.
std::string read_python_claim(const TomlTable& table) {
  if (table.has("claim")) table.fail("claim", "give it, or claim_function or claim_counter");
  Strings options = read_result_options(table);
  if (table.has("claim_function")) {
    const std::string name = read_words(table, "claim_function");
    if (split(name, ':').size() != 2 || name.starts_with(':') || name.ends_with(':')) {
      table.fail("claim_function", "expected module:name, such as package.flops:count");
    }
    options.push_back("--function=" + name);
  }
  if (table.has("claim_arguments"))
    options.push_back("--arguments=" + read_words(table, "claim_arguments"));
  if (table.has("claim_counter")) {
    const std::string counter = read_choice(table, "claim_counter", {"torch", "jax"});
    const bool decodes = table.parsed("pass", parse_pass) == Pass::kDecode;
    if (!table.has("claim_function") && (counter == "jax" || decodes)) {
      table.fail("claim_counter", "it needs a claim_function that gives the model and its inputs");
    }
    options.push_back("--counter=" + counter);
  }
  std::string command = table.has("python") ? read_words(table, "python") : "python3";
  command += std::string(" -B ") + kPythonClaimPlaceholder;
  for (const std::string& option : options) command += " " + shell_word(option);
  return command;
}

std::optional<std::string> read_claim_command(const TomlTable& table) {
  for (const char* key : {"claim_arguments", "claim_returns", "claim_unit"}) {
    if (table.has(key) && !table.has("claim_function")) table.fail(key, "it needs claim_function");
  }
  if (table.has("claim_function") || table.has("claim_counter")) return read_python_claim(table);
  if (table.has("python")) table.fail("python", "it needs claim_function or claim_counter");
  return table.has("claim") ? std::optional(read_words(table, "claim")) : std::nullopt;
}

ModelEntry read_model_entry(const TomlTable& table) {
  table.allow_only({"name",
                    "config",
                    "seq",
                    "batch",
                    "pass",
                    "pairs",
                    "documents",
                    "new_tokens",
                    "claim",
                    "claim_tolerance",
                    "advisory",
                    "timeout",
                    "exclude",
                    "overrides",
                    "gate",
                    "patches",
                    "prediction_layers",
                    "weight_dtype",
                    "kv_dtype",
                    "claim_function",
                    "claim_arguments",
                    "claim_returns",
                    "claim_unit",
                    "claim_counter",
                    "python"});
  ModelEntry entry{.where = table.where("name"),
                   .name = printable(read_words(table, "name")),
                   .config = read_words(table, "config"),
                   .exclude = table.texts("exclude"),
                   .overrides = table.texts("overrides"),
                   .sizes = read_gated_sizes(table),
                   .workloads = read_workloads(table),
                   .claim = read_claim_command(table)};
  if (!entry.exclude.empty() && !entry.is_glob())
    table.fail("exclude", "it needs a glob in config");
  // JAX counts elementwise work too.
  constexpr double kJaxTolerance = 0.02;
  if (lower_case(trim(table.text("claim_counter").value_or(""))) == "jax")
    entry.claim_tolerance = kJaxTolerance;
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
    for (const ModelEntry& other : entries) {
      if ((other.is_glob() && entry.name.starts_with(other.name + "/")) ||
          (entry.is_glob() && other.name.starts_with(entry.name + "/"))) {
        table.fail("name", "one model's name is among those of another's glob");
      }
    }
  }
  return entries;
}

Placeholders claim_placeholders(const std::string& file, const Workload& workload) {
  const std::string name = file.substr(file.rfind('/') + 1);
  Strings lengths;
  for (const Count& length : workload.documents) lengths.push_back(length.digits());
  return {{"{seq}", workload.seq.digits()},
          {"{batch}", workload.batch.digits()},
          {"{documents}", lengths.empty() ? workload.seq.digits() : join(lengths, ",")},
          {"{config}", file},
          {"{stem}", name.substr(0, name.rfind('.'))}};
}

}  // namespace flopgate
