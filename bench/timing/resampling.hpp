// Twenty checks bound a rate of false alarms only below 14%. Their noise, drawn from again, goes
// further.
#pragma once

#include "evidence/evidence.hpp"

/// Each benchmark's pairs of the kind that it was first sampled by, with their median ratio
/// removed.
std::vector<flopgate::Pairs> noise_in(const flopgate::Evidence& evidence);

/// Replays the stopping rule on a change of exactly the tolerance, the hardest that must not fail.
/// Each replay draws pairs from one benchmark, and swaps their sides at random.
int resampled_failures(const std::vector<flopgate::Pairs>& noise, int replays, double risk);
