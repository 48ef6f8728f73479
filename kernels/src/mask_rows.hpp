// What a `BlockMask` shows a few neighbouring rows.
#pragma once

#include <cstdint>
#include <span>

#include "problem.hpp"

namespace flopgate::attention::detail {

/// The row's entries, from the first key of the tensor on.
const std::uint8_t* mask_entries(const Head& head, std::int64_t row);

/// Lists the entries of `rows`, once for the rows that share them, and returns how many there are.
std::int64_t list_mask_rows(const Block& rows, const std::uint8_t** list);

/// Some keys of a tile, as a panel sees them.
struct Sight {
  KeyRange keys;       ///< From the first that some row sees to the last.
  bool holes = false;  ///< Whether the block mask hides a pair among them, or beside them.
};

/// `keys` are at most a tile. A key is beside the others if rounding out to `multiple` takes it in.
Sight sight_of(const Head& head, std::span<const std::uint8_t* const> mask_rows, KeyRange keys,
               std::int64_t multiple);

/// From the first of `keys` that the block mask shows some row of `heads` to the last.
KeyRange keys_shown(std::span<const Head> heads, KeyRange keys);

}  // namespace flopgate::attention::detail
