#include "pipeline/calibrate.hpp"

#include "measure/calibration.hpp"
#include "system/interrupt.hpp"

namespace flopgate {

std::vector<Calibrated> run_calibrate(Scope scope, double seconds_each) {
  const Supervision supervision;
  Progress progress;
  Report report;
  scope.revisions.against_itself = true;
  scope.stand_ins = false;
  Trial trial(std::move(scope), report, progress);
  return calibrate(trial.subjects(), trial.sides(), trial.harnesses(), seconds_each, progress);
}

}  // namespace flopgate
