// Evidence as JSON. Each type lists its fields once, for both writing and reading.
#include <algorithm>
#include <cmath>
#include <limits>

#include "evidence/evidence.hpp"
#include "text/json.hpp"

namespace flopgate {
namespace {

constexpr int kEvidenceSchema = 1;

// The names in the file are those of the members, so renaming one needs a new schema.
#define FLOPGATE_FIELDS(Type) \
  template <typename Io>      \
  void fields(Io& io, std::type_identity_t<Type>& of)
#define F(member) io(#member, of.member)

// clang-format off
FLOPGATE_FIELDS(BenchmarkId) { F(suite); F(executable); F(name); F(occurrence); }
FLOPGATE_FIELDS(Run) { F(real_nanoseconds); F(cpu_nanoseconds); F(counters); F(iterations); }
FLOPGATE_FIELDS(CounterSpan) { F(covered); F(wanted); }
FLOPGATE_FIELDS(Result) {
  F(outcome); F(message); F(label); F(runs); F(threads); F(blames_machine); F(warning);
  F(counter_spans); F(time_scale); F(counter_version);
}
FLOPGATE_FIELDS(Observation) { F(counts); F(by_function); }
FLOPGATE_FIELDS(CodePlace) {
  F(function); F(edit); F(inlined); F(file); F(line); F(line_hash); F(line_differs);
}
FLOPGATE_FIELDS(CallStack) { F(places); F(activity); F(amount); }
FLOPGATE_FIELDS(CallProfile) { F(places); F(stacks); F(samples); F(includes_set_up); }
FLOPGATE_FIELDS(Benchmark) {
  F(id); F(listed_name); F(result); F(clock); F(stand_in); F(keeps_one_core_busy); F(uses_gpu);
  F(most_threads); F(smoke_seconds); F(observations); F(unobservable); F(profiles);
}
FLOPGATE_FIELDS(Sample) { F(kind); F(base); F(head); }
FLOPGATE_FIELDS(BenchmarkPair) {
  F(base); F(head); F(false_alarm_risk); F(is_touched); F(varies_layout); F(layout_obstacle);
  F(is_pinned); F(shares_core); F(samples); F(head_samples); F(as_built); F(ran_out); F(seconds);
  F(layout_seconds);
}
FLOPGATE_FIELDS(ModelCase) { F(model); F(seq); }
FLOPGATE_FIELDS(ModelSide) { F(text); F(claim); F(claim_error); F(file); F(is_damaged); }
FLOPGATE_FIELDS(ModelPair) { F(id); F(base); F(head); }
FLOPGATE_FIELDS(ModelCounts) { F(flops); F(claimed); }
FLOPGATE_FIELDS(Allowance) { F(match); F(counter); F(by); F(amount); F(base_commit); F(change); }
FLOPGATE_FIELDS(Removal) { F(id); F(metric); F(base_commit); }
FLOPGATE_FIELDS(Rise) { F(id); F(metric); F(base_commit); F(from); F(to); }
FLOPGATE_FIELDS(StoredTiming) { F(median); F(low); F(high); }
FLOPGATE_FIELDS(MovedReference) { F(commit); F(order); }
FLOPGATE_FIELDS(Baselines) {
  F(benchmarks); F(models); F(allowances); F(removals); F(rises); F(timings); F(reference);
  F(timings_are_lost); F(slowdowns); F(moved_references);
}
FLOPGATE_FIELDS(Config) { F(file); F(text); }
FLOPGATE_FIELDS(Side) { F(config); F(baselines); F(model_totals); }
FLOPGATE_FIELDS(BaseFailure) { F(suite); F(executable); F(reason); }
FLOPGATE_FIELDS(Sides) {
  F(base); F(head); F(base_commit); F(base_failures); F(stand_ins); F(stored_machine);
}
FLOPGATE_FIELDS(Source) { F(description); F(commit); }
FLOPGATE_FIELDS(Shard) { F(index); F(count); }
FLOPGATE_FIELDS(Selection) { F(suites); F(filters); F(shard); }
FLOPGATE_FIELDS(CommitShare) { F(commit); F(subject); F(ratio); }
FLOPGATE_FIELDS(DriftPast) { F(reference); F(accepted); F(reasons); F(commits); }
FLOPGATE_FIELDS(DriftEvidence) { F(totals); F(shares); F(failures); F(past); }
FLOPGATE_FIELDS(Evidence) {
  F(base); F(head); F(reference); F(base_argument); F(head_argument); F(selection);
  F(against_stored); F(strict); F(machine); F(notes); F(errors); F(is_complete); F(sides);
  F(benchmarks); F(models); F(drift); F(trends);
}
// clang-format on

#undef F
#undef FLOPGATE_FIELDS

// In the order of their enumerations.
using Words = std::vector<std::string_view>;

template <typename Enum>
Words words_for() {
  if constexpr (std::is_same_v<Enum, Outcome>) {
    return {"ran", "skipped", "errored", "no_device", "failed", "unavailable"};
  } else if constexpr (std::is_same_v<Enum, Clock>) {
    return {"processor", "wall", "its_own"};
  } else if constexpr (std::is_same_v<Enum, Edit>) {
    return {"foreign", "same", "changed", "one_side"};
  } else if constexpr (std::is_same_v<Enum, Activity>) {
    return {"running", "kernel", "waiting"};
  } else if constexpr (std::is_same_v<Enum, Sampling>) {
    return {"shared", "alone"};
  } else {
    Words words(std::is_same_v<Enum, Metric> ? kMetricTable.size() : all_components().size());
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = name_of(static_cast<Enum>(i));
    return words;
  }
}

// A map is a list of pairs, and a pair a list of two. Text that is no UTF-8 is a list of bytes, and
// a figure that is not finite is a word.
struct EvidenceWriter {
  JsonWriter& json;

  template <typename Item>
  void operator()(const char* key, const Item& item) {
    json.key(key);
    put(item);
  }

  template <typename Item>
  void put(const Item& item) {
    if constexpr (std::is_same_v<Item, std::string>) {
      is_utf8(item) ? json.put_text(item)
                    : json.put(std::vector<unsigned char>(item.begin(), item.end()));
    } else if constexpr (std::is_floating_point_v<Item>) {
      std::isfinite(item) ? json.put(item) : json.put(fmt::format("{}", item));
    } else if constexpr (std::is_integral_v<Item> || std::is_same_v<Item, Count>) {
      json.put(item);
    } else if constexpr (std::is_enum_v<Item>) {
      json.put(words_for<Item>().at(static_cast<std::size_t>(item)));
    } else if constexpr (requires { item.has_value(); }) {
      item ? put(*item) : json.put_literal("null");
    } else if constexpr (requires { item.first; }) {
      json.put_list([&] { put(item.first), put(item.second); });
    } else if constexpr (requires { item.begin(); }) {
      json.put_list(
          [&] { std::ranges::for_each(item, [this](const auto& one) { this->put(one); }); });
    } else {
      json.put_object([&] { fields(*this, const_cast<Item&>(item)); });
    }
  }
};

template <typename Item>
void read_into(const JsonField& json, Item& item);

struct EvidenceReader {
  const JsonField& object;

  template <typename Item>
  void operator()(const char* key, Item& item) {
    read_into(object[key], item);
  }
};

template <typename Collection>
void read_all(const JsonField& json, Collection& all) {
  for (const JsonField& element : json.items()) {
    if constexpr (requires { typename Collection::mapped_type; }) {
      std::pair<typename Collection::key_type, typename Collection::mapped_type> entry;
      read_into(element, entry);
      all.insert(std::move(entry));
    } else {
      typename Collection::value_type value{};
      read_into(element, value);
      all.insert(all.end(), std::move(value));
    }
  }
}

template <typename Item>
void read_plain(const JsonField& json, Item& item) {
  if constexpr (std::is_same_v<Item, std::string>) {
    if (!json.is_list()) item = json.text();
    for (const JsonField& byte : json.is_list() ? json.items() : std::vector<JsonField>()) {
      item += static_cast<char>(byte.integer(0, 255));
    }
  } else if constexpr (std::is_same_v<Item, bool>) {
    item = json.flag();
  } else if constexpr (std::is_integral_v<Item>) {
    item = static_cast<Item>(json.integer(0, std::numeric_limits<int>::max()));
  } else if constexpr (std::is_floating_point_v<Item>) {
    item = json.is_text() ? std::strtod(json.text().c_str(), nullptr) : json.number();
    if (json.is_text() && std::isfinite(item)) json.refuse("a number");
  } else if constexpr (std::is_enum_v<Item>) {
    const Words words = words_for<Item>();
    const auto found = std::ranges::find(words, json.text());
    if (found == words.end()) json.refuse("one of " + join({words.begin(), words.end()}, ", "));
    item = static_cast<Item>(found - words.begin());
  } else {
    item = read_count(json);
  }
}

template <typename Item>
void read_into(const JsonField& json, Item& item) {
  if constexpr (requires { item.has_value(); }) {
    if (json.is_present()) read_into(json, item.emplace());
  } else if (!json.is_present()) {
    json.refuse("there");
  } else if constexpr (std::is_scalar_v<Item> || std::is_same_v<Item, std::string> ||
                       std::is_same_v<Item, Count>) {
    read_plain(json, item);
  } else if constexpr (requires { item.first; }) {
    const std::vector<JsonField> two = json.items();
    if (two.size() != 2) json.refuse("a list of two");
    read_into(two[0], item.first);
    read_into(two[1], item.second);
  } else if constexpr (requires { item.begin(); }) {
    read_all(json, item);
  } else {
    EvidenceReader reader{json};
    fields(reader, item);
  }
}

bool are_times(const std::vector<Run>& runs) {
  return !runs.empty() && std::ranges::all_of(runs, [](const Run& run) {
    return run.real_nanoseconds >= 0 && run.cpu_nanoseconds >= 0 &&
           std::isfinite(run.real_nanoseconds + run.cpu_nanoseconds);
  });
}

bool is_sound(const CallProfile& profile) {
  return std::ranges::all_of(profile.stacks, [&](const CallStack& stack) {
    return stack.amount > 0 && std::isfinite(stack.amount) && !stack.places.empty() &&
           std::ranges::max(stack.places) < std::ssize(profile.places);
  });
}

bool is_sound(const std::optional<Benchmark>& side, const Sides& sides) {
  const auto are_counts = [](const auto& counts) {
    return std::ranges::all_of(
        counts, [](const auto& entry) { return entry.second >= 0 && std::isfinite(entry.second); });
  };
  return !side ||
         ((!side->ran() || (are_times(side->result.runs) && side->result.time_scale > 0)) &&
          (side->stand_in.empty() || sides.stand_ins.contains(side->stand_in)) &&
          std::ranges::all_of(side->profiles, [](auto& one) { return is_sound(one.second); }) &&
          std::ranges::all_of(side->observations, [&](const Observation& one) {
            return are_counts(one.counts) && are_counts(one.by_function);
          }));
}

// What the judge takes for granted.
void require_sound(const BenchmarkPair& pair, const Sides& sides) {
  if (!pair.base && !pair.head) throw Error("a benchmark is on neither side");
  const auto has_times = [](const Sample& s) { return are_times(s.base) && are_times(s.head); };
  const bool holds =
      is_sound(pair.base, sides) && is_sound(pair.head, sides) && pair.false_alarm_risk >= 0 &&
      pair.false_alarm_risk < 1 && std::ranges::all_of(pair.samples, has_times) &&
      std::ranges::all_of(pair.as_built, has_times) &&
      std::ranges::all_of(pair.head_samples, [](auto& s) { return are_times(s.head); });
  if (!holds) throw Error("the figures of {} are impossible", pair.id().name);
}

void complete(Evidence& evidence) {
  Sides& sides = evidence.sides;
  for (Source* source : {&evidence.base, &evidence.head, &evidence.reference})
    source->commit = printable(source->commit);
  const auto parse_again = [](Config& config) { config = parse_config(config.text, config.file); };
  parse_again(sides.base.config);
  parse_again(sides.head.config);
  for (auto& [commit, side] : sides.stand_ins) parse_again(side.config);
  for (const auto* pairs : {&evidence.benchmarks, &evidence.drift.totals, &evidence.drift.shares}) {
    for (const BenchmarkPair& pair : *pairs) require_sound(pair, sides);
  }
  for (ModelPair& model : evidence.models) {
    if (model.base) model.base = completed(*model.base, model.id, sides.base.config);
    if (model.head) model.head = completed(*model.head, model.id, sides.head.config);
    if (model.head && !model.head->model) throw Error("model {} has no text", model.id.name());
  }
}

}  // namespace

std::string evidence_json(const Evidence& evidence) {
  JsonWriter json({});
  return json.document([&] {
    json.field("schema", kEvidenceSchema).field("kind", "evidence");
    EvidenceWriter writer{json};
    fields(writer, const_cast<Evidence&>(evidence));
  });
}

Evidence parse_evidence(std::string_view json, const std::string& file) {
  try {
    const JsonDocument document(json);
    if (document.top().text_at("kind") != "evidence") {
      throw Error("it is no evidence; write some with: flopgate check --evidence FILE");
    }
    require_schema(document.top(), kEvidenceSchema);
    Evidence evidence;
    read_into(document.top(), evidence);
    complete(evidence);
    return with_policies(std::move(evidence));
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

}  // namespace flopgate
