#include <fmt/format.h>

#include "render/render.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

using FlopsRow = std::array<std::string, 6>;

// "692.741 T"
std::string with_si_prefix(double value) {
  constexpr std::string_view kPrefixes = " kMGTPEZY";
  std::size_t place = 0;
  for (; value >= 1000 && place + 1 < kPrefixes.size(); ++place) value /= 1000;
  if (value >= 1000) return fmt::format("{:.3e} Y", value);
  return fmt::format("{:.3f} {}", value, kPrefixes[place]);
}

std::string describe_step(const Workload& workload) {
  std::string text =
      fmt::format("{} x {} tokens", workload.batch.grouped(), workload.seq.grouped());
  if (!workload.documents.empty()) text += " in " + counted(workload.documents.size(), "document");
  if (!workload.patches.empty()) text += " with " + counted(workload.patches.size(), "image");
  if (workload.pass == Pass::kPrefill) return "One prefill: " + text;
  if (workload.pass == Pass::kDecode) {
    return fmt::format("One decoding step: the last {} of {}", workload.new_tokens.grouped(), text);
  }
  return (workload.pass == Pass::kTraining ? "One training step: " : "One forward pass: ") + text;
}

std::vector<FlopsRow> flops_rows(const ModelFlops& flops) {
  std::vector<FlopsRow> rows = {{"", "kind", "layers", "FLOPs", "", "share"}};
  const auto add = [&](const std::string& name, const std::string& kind, Size layers,
                       const Count& count) {
    rows.push_back({name, kind, layers == 0 ? "" : std::to_string(layers), count.grouped(),
                    with_si_prefix(count.to_double()),
                    fmt::format("{:.1f}%", 100 * count.to_double() / flops.total.to_double())});
  };
  for (const Component component : kComponents) {
    add(std::string(name_of(component)), "", 0, flops.of(component));
    for (const FlopsPart& part : flops.parts) {
      if (part.component == component) add("  " + part.name, part.kind, part.layers, part.flops);
    }
  }
  return rows;
}

std::string align_columns(const std::vector<FlopsRow>& rows) {
  constexpr std::size_t kTextColumns = 2;
  std::array<std::size_t, std::tuple_size_v<FlopsRow>> widths{};
  for (const FlopsRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const FlopsRow& row : rows) {
    Strings cells;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      cells.push_back(i < kTextColumns ? row[i] + padding : padding + row[i]);
    }
    text += join(cells, "  ") + "\n";
  }
  return text;
}

std::string describe_utilisation(const Utilisation& utilisation, const Count& total) {
  const double share = utilisation.share(total);
  return fmt::format(
      "Utilisation: {:.2f}%; each device reaches {}FLOP/s of {}FLOP/s\n{}", 100 * share,
      with_si_prefix(utilisation.achieved(total)), with_si_prefix(utilisation.peak),
      share > 1 ? "That is more than the peak. --batch and --devices are both for the whole job.\n"
                : "");
}

std::string describe_sizes(const FlopsReport& report) {
  const ModelFlops& flops = report.flops;
  const Workload& workload = report.workload;
  std::string text =
      fmt::format("Parameters: {}; {} active\nKV cache: {} bytes at {} bits\n",
                  flops.parameters.grouped(), flops.active_parameters.grouped(),
                  flops.kv_cache_bytes.grouped(), workload.cache_bits.value_or(report.model.bits));
  if (workload.pass != Pass::kDecode) return text;
  return text + fmt::format("Read by the step: {} bytes, with weights at {} bits\n",
                            flops.decode_bytes.grouped(),
                            workload.weight_bits.value_or(report.model.bits));
}

std::string_view bound_of(const Roofline& roofline, const ModelFlops& flops) {
  return roofline.compute_seconds(flops) > roofline.memory_seconds(flops) ? "compute" : "memory";
}

std::string describe_roofline(const Roofline& roofline, const ModelFlops& flops) {
  const double seconds = roofline.seconds(flops);
  return fmt::format("Roofline: at least {} a step, at most {:.1f} tokens/s; bound by {}\n",
                     format_nanoseconds(seconds * kNanosecondsPerSecond),
                     flops.tokens.to_double() / seconds, bound_of(roofline, flops));
}

void add_sizes(JsonWriter& json, const FlopsReport& report) {
  const ModelFlops& flops = report.flops;
  for (const Component size : kSizes) {
    if (size == Component::kDecodeBytes && report.workload.pass != Pass::kDecode) continue;
    json.field(std::string(name_of(size)).c_str(), flops.of(size));
  }
  json.field("weight_bits", Size{report.workload.weight_bits.value_or(report.model.bits)});
  json.field("kv_bits", Size{report.workload.cache_bits.value_or(report.model.bits)});
  if (report.roofline) {
    json.field("roofline_seconds", report.roofline->seconds(flops));
    json.field("roofline_bound", bound_of(*report.roofline, flops));
  }
  json.objects("matrices", flops.matrices, [&](const MatrixShape& shape) {
    json.field("name", shape.name).field("inputs", shape.inputs).field("outputs", shape.outputs);
    json.field("stored", shape.stored).field("active", shape.active);
  });
}

}  // namespace

std::string render_flops_table(const FlopsReport& report) {
  const auto& [file, model, workload, flops, utilisation, roofline] = report;
  std::string text =
      fmt::format("{}{}\n{}; {} pairs\n\n{}\nPer token: {}FLOPs\n", printable(file),
                  model.family.empty() ? "" : " (" + model.family + ")", describe_step(workload),
                  name_of(workload.pairs), align_columns(flops_rows(flops)),
                  with_si_prefix(flops.total.to_double() / flops.tokens.to_double()));
  text += describe_sizes(report);
  if (roofline) text += describe_roofline(*roofline, flops);
  if (utilisation) text += describe_utilisation(*utilisation, flops.total);
  if (!model.defaults.empty()) text += "By default: " + join(model.defaults, ", ") + "\n";
  return text + "Left out: " + join(flops.left_out, "; ") + "\n";
}

std::string render_flops_json(const FlopsReport& report) {
  constexpr int kFlopsSchema = 1;
  const Workload& workload = report.workload;
  const ModelFlops& flops = report.flops;
  const std::string& family = report.model.family;
  JsonWriter json({.indents = true});
  return json.document([&] {
    json.field("schema", kFlopsSchema).field("model", printable(report.file));
    json.field("model_type", family.empty() ? std::nullopt : std::optional(family));
    json.field("seq", workload.seq)
        .field("batch", workload.batch)
        .field("pass", name_of(workload.pass));
    json.field("pairs", name_of(workload.pairs)).optional_field("documents", workload.documents);
    if (workload.pass == Pass::kDecode) json.field("new_tokens", workload.new_tokens);
    json.optional_field("patches", workload.patches);
    if (workload.prediction_layers != Count())
      json.field("prediction_layers", workload.prediction_layers);
    json.field("tokens", flops.tokens);
    for (const Component component : kComponents)
      json.field(std::string(name_of(component)).c_str(), flops.of(component));
    json.objects("parts", flops.parts, [&](const FlopsPart& part) {
      json.field("component", name_of(part.component))
          .field("name", part.name)
          .field("kind", part.kind);
      json.field("layers", part.layers).field("flops", part.flops);
    });
    add_sizes(json, report);
    json.field("defaults", report.model.defaults).field("left_out", flops.left_out);
    if (!report.utilisation) return;
    json.field("utilisation", report.utilisation->share(flops.total));
    json.field("flops_per_second_per_device", report.utilisation->achieved(flops.total));
  });
}

}  // namespace flopgate
