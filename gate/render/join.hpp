#pragma once

#include <string>
#include <vector>

#include "domain/report.hpp"

namespace flopgate {

struct ReportFile {
  std::string name;
  Report report;
};

/// One whole report as it is, or the shards of one check, in any order, as the whole. Whatever
/// shows that they are not exactly that becomes an error of the result, which still lists the
/// checks that are known.
Report join_reports(std::vector<ReportFile> files);

}  // namespace flopgate
