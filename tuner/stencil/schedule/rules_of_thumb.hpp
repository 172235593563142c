#pragma once

#include "problem/problem.hpp"
#include "stencil/schedule/demand.hpp"

namespace stenciltune::core {

// Where a technique is worth a search's time. None of these decides what can run.

/// Whether a thread's tile is small enough to be worth compiling.
bool is_modest(const Group& group, const Policy& policy);
/// Whether the cost model can be trusted with it. It does not foresee spilled windows.
bool suits_a_start(const Group& group, const Policy& policy);
/// Only a footprint too large for any tile falls back on the plain kernel.
bool has_modest_tile(const Group& group);

/// Where sharing saves most of a large stencil's work, doing without it only wastes compile time.
bool shares_where_it_must(const Group& group, const Policy& policy);

bool suits_split_channels(const Group& group);
bool suits_shared_partials(const Group& group);
bool suits_packed_lanes(const Group& group);
/// Whether it has enough arithmetic for the order of its instructions to matter.
bool suits_interleaving(const Group& group);
/// Whether it is a star that is long enough for its halos to crowd the registers.
bool suits_late_halos(const Group& group);
/// Whether it is a 3D level whose warps read many of each other's rows.
bool suits_shared_queue(const Group& group);
/// Whether it is tall and separable enough for its rows to be computed apart.
bool suits_two_stages(const Group& group);

/// Whether one cell has so many images that its loads alone keep the memory busy.
bool has_many_fields(const Group& group);
/// Whether a pass is so short that its launch, and the length of a thread's walk, set its time.
bool is_brief(const Group& group, const Job& job);
/// Whether it follows another launch of the job, and is short enough for the gap to matter.
bool suits_early_start(const Group& group, const Job& job);

std::int64_t count_reads(const Group& group);
int usual_prefetch(const Group& group);
int narrowest_element(const std::vector<ImageSpec>& images);
/// The `tile_size_x` at which the narrowest image's run is one full-width access.
int full_width_tile(const Stencil& stencil, bool split_channels);
/// The least `tile_size_x` for the further techniques. Only much work a cell repays narrow
/// accesses.
int narrowest_tile(const Group& group, bool split_channels);

/// What a kernel moves to or from memory for each column of its grid.
int bytes_a_column(const std::vector<ImageSpec>& images);
/// Those of a kernel's whole grid.
double columns_of(const Stencil& stencil, const Size& job);
double bytes_of_pass(const Group& group, const Job& job);

}  // namespace stenciltune::core
