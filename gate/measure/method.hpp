// How to launch a benchmark, given what a solo run of it showed.
#pragma once

#include "measure/launch.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Whether a solo launch was one thread that never waited. Only then is its CPU time all there is
/// to know, so that it may share a core.
bool keeps_one_core_busy(const Benchmark& benchmark, const Usage& usage);

/// Whether the two sides are timed at once on one core, rather than in turn on the wall clock.
bool shares_a_core(const Subject& subject);

/// How long a launch runs. With `on_wall_clock` it gives several repetitions, so that their median
/// can leave out a burst of noise.
LaunchOptions sampling_options(const Subject& subject, bool on_wall_clock);

}  // namespace flopgate
