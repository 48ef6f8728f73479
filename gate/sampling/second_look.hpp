// Short launches on a shared core can mislead. A cost that few iterations pay may fall outside
// them, or inside those of one side; and a loop that spins until a deadline uses half its CPU time.
// So where that may be, a few pairs are taken another way, and if they disagree with the
// verdict, it is sampled anew in that way.
#pragma once

#include "evidence/evidence.hpp"

namespace flopgate {

/// A copy without samples, set up to be launched that way; nothing if there is no doubt.
std::optional<BenchmarkPair> second_look_at(const BenchmarkPair& pair, const Sides& sides);

/// Whether the copy needs another sample.
bool wants_to_look_on(const BenchmarkPair& pair, const BenchmarkPair& look, const Sides& sides);

/// If the copy disagreed, drops the pair's samples and sets it up alike. Says whether it did.
bool follow_second_look(BenchmarkPair& pair, const BenchmarkPair& look, const Sides& sides);

}  // namespace flopgate
