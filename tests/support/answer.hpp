// What a command gave. Its JSON is read with JsonCpp, which the gate itself does not use.
#pragma once

#include <json/json.h>

#include <sstream>

#include "support/catch.hpp"
#include "text/strings.hpp"

inline Json::Value parse_json(const std::string& text) {
  Json::Value value;
  std::istringstream(text) >> value;
  return value;
}

struct Answer {
  int status;
  std::string out;
  std::string err;
  Json::Value report;
  std::string markdown;

  /// The one check of this name and metric. A manual-time name may leave out its suffix.
  Json::Value find(const std::string& name, const std::string& metric = "time") const {
    std::vector<Json::Value> found;
    for (const Json::Value& check : report["checks"]) {
      const bool named = check["name"] == name || check["name"] == name + "/manual_time";
      if (named && check["metric"] == metric) found.push_back(check);
    }
    INFO(name << " " << metric << " in " << report);
    REQUIRE(found.size() == 1);
    return found[0];
  }

  std::string status_of(const std::string& name, const std::string& metric = "time") const {
    UNSCOPED_INFO(find(name, metric));
    return find(name, metric)["status"].asString();
  }

  /// Requires this exit status, showing all that was printed if it differs.
  const Answer& exits(int expected) const {
    INFO(out << err);
    REQUIRE(status == expected);
    if (expected == 2) REQUIRE_THAT(err, has("flopgate: error: "));
    if (report.isObject())
      REQUIRE(report["verdict"] == flopgate::Strings{"pass", "fail", "error"}[expected]);
    return *this;
  }
};

inline std::string formula_rule(const std::string& formula) {
  return "[[rule]]\nmatch = 'gemm/*'\nflops = '" + formula + "'\n";
}
