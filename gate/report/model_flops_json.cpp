#include <json/json.h>

#include "report/model_flops.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

constexpr int kFlopsSchema = 1;

Json::Value json_of_texts(const Strings& texts) {
  Json::Value list(Json::arrayValue);
  for (const std::string& text : texts) list.append(text);
  return list;
}

Json::Value json_of_workload(const Workload& workload) {
  Json::Value json;
  json["seq"] = workload.seq.digits();
  json["batch"] = workload.batch.digits();
  json["pass"] = std::string(name_of(workload.pass));
  json["pairs"] = std::string(name_of(workload.pairs));
  for (const Count& length : workload.documents) json["documents"].append(length.digits());
  if (workload.pass == Pass::kDecode) json["new_tokens"] = workload.new_tokens.digits();
  return json;
}

Json::Value json_of_part(const FlopsPart& part) {
  Json::Value json;
  json["component"] = std::string(name_of(part.component));
  json["name"] = part.name;
  json["kind"] = part.kind;
  json["layers"] = Json::Int64{part.layers};
  json["flops"] = part.flops.digits();
  return json;
}

}  // namespace

std::string render_flops_json(const FlopsReport& report) {
  const auto& [file, model, workload, flops, utilisation] = report;
  Json::Value json = json_of_workload(workload);
  json["schema"] = kFlopsSchema;
  json["model"] = printable(file);
  json["model_type"] = model.family.empty() ? Json::Value() : model.family;
  json["tokens"] = flops.tokens.digits();
  for (const Component component : kComponents) {
    json[std::string(name_of(component))] = flops.of(component).digits();
  }
  for (const FlopsPart& part : flops.parts) json["parts"].append(json_of_part(part));
  json["defaults"] = json_of_texts(model.defaults);
  json["left_out"] = json_of_texts(flops.left_out);
  if (utilisation) {
    json["utilisation"] = utilisation->share(flops.total);
    json["flops_per_second_per_device"] = utilisation->achieved(flops.total);
  }

  Json::StreamWriterBuilder writer;
  writer["indentation"] = "  ";
  writer["enableYAMLCompatibility"] = true;
  return Json::writeString(writer, json) + "\n";
}

}  // namespace flopgate
