#include "stencil/schedule/starting_points.hpp"

#include <algorithm>

#include "stencil/schedule/cost_model.hpp"
#include "stencil/schedule/program_policies.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"

namespace stenciltune::core {
namespace {

using Policies = std::vector<Policy>;

/// Each method gives a family of policies, which are not yet fitted.
class Families {
 public:
  Families(const Group& group, const Gpu& gpu, const Job& job)
      : group_(group),
        gpu_(gpu),
        job_(job),
        is_3d_(group.stencil.dimensions == 3),
        full_tile_(full_width_tile(group.stencil, suits_split_channels(group))),
        depth_(group.direct.windows.warm_up),
        sharing_saves_(group.shared.operations < group.direct.operations || depth_ > 2) {}

  /// The first is what an untuned job runs, so only a technique that is sure to gain leads.
  Policies in_order() const {
    // A tile that is computed once repeats its warm-up, which pays only while that is short.
    std::vector<Policies> families{through_shared_memory(), depth_ > 4 ? strips() : tiles(),
                                   depth_ > 4 ? tiles() : strips(), shared_tiles()};
    const auto add = [&](const Policies& family, bool leads) {
      families.insert(leads ? families.begin() : families.end(), family);
    };
    add(single_rows(), has_many_fields(group_) && depth_ <= 2);
    add(stars(), is_3d_ && depth_ > 4);
    if (is_3d_) {
      const auto [family, leads] = fused_steps_in_3d();
      add(family, leads);
    } else {
      add(fused_steps(), job_.steps >= 4 && (!sharing_saves_ || !mends_slices()));
    }
    Policies all;
    for (const auto& family : families) all.insert(all.end(), family.begin(), family.end());
    all = usable(all);
    return all.empty() ? Policies{fit(group_, plain_policy, job_)} : all;
  }

 private:
  Policy wide(int share, int columns) const {
    return {.block_size_x = 64,
            .block_size_y = 2,
            .tile_size_x = columns,
            .split_channels = suits_split_channels(group_) ? 1 : 0,
            .realign = 1,
            .load_bytes = full_alignment,
            .store_bytes = full_alignment,
            .share_partials = share,
            .pack_lanes = 1};
  }

  Policy streaming(Policy policy, int rows) const {
    policy.tile_size_y = rows;
    policy.strip_length = 1;
    policy.prefetch = usual_prefetch(group_);
    return policy;
  }

  Policy fused(Policy policy, int rows, int steps) const {
    policy = streaming(policy, rows);
    policy.fused_steps = steps;
    // Words that are loaded whole need no realigning, which takes registers and a lane.
    policy.realign = job_.alignment < 4 ? 1 : 0;
    return policy;
  }

  /// Whether partial sums would have to wait for rows that an edge shows.
  bool mends_slices() const {
    const auto& inputs = group_.stencil.inputs;
    return std::any_of(inputs.begin(), inputs.end(), [](const ImageSpec& input) {
      const auto top = input.borders[1].low;
      return top == Border::replicate || kernel::mirrors(top);
    });
  }

  /// The widest tile, and narrower ones until a single row of it is modest.
  Policies widths() const {
    Policies all;
    for (const int share : {sharing_saves_ ? 1 : 0, sharing_saves_ ? 0 : 1}) {
      for (int columns = full_tile_; columns > 0; columns /= 2) {
        all.push_back(wide(share, columns));
        if (is_modest(group_, fit(group_, streaming(all.back(), 1), job_))) break;
      }
    }
    return all;
  }

  Policies tiles() const {
    Policies all;
    for (auto policy : widths()) {
      policy.tile_size_z = is_3d_ ? 2 : 1;
      for (const int rows : {4, 8, 2, 1}) {
        policy.tile_size_y = rows;
        all.push_back(policy);
      }
    }
    return all;
  }

  Policies strips() const {
    // A loop of more code than this gains nothing from more rows, and is slow to compile.
    constexpr int max_loop_operations = 1500;
    Policies all;
    for (const auto& width : widths()) {
      for (const int rows : {4, 2, 1}) {
        const auto policy = streaming(width, rows);
        if (rows == 1 || demand_of(group_, policy).operations <= max_loop_operations)
          all.push_back(policy);
      }
    }
    return all;
  }

  Policies single_rows() const {
    Policies all;
    for (const int columns : has_many_fields(group_) ? std::vector{2, 1, 4} : std::vector<int>{})
      all.push_back(wide(0, columns));
    return all;
  }

  Policies stars() const {
    auto all = suits_late_halos(group_) ? strips() : Policies{};
    if (is_3d_) std::ranges::stable_sort(all, {}, &Policy::tile_size_y);
    for (auto& policy : all) {
      policy.block_size_x = warp_size;
      policy.block_size_y = is_3d_ ? 8 : 4;  // Rows of one block find their halos in L1.
      policy.late_halos = 1;
      policy.use_shuffle = is_3d_ ? 1 : 0;
      if (is_3d_ && group_.stencil.inputs.size() > 2) policy.prefetch = 0;  // Enough is in flight.
      // The code for edges would take registers enough to leave room for only one block.
      if (is_3d_ && likely_registers(group_, policy) < 128) policy.max_registers = 128;
    }
    return all;
  }

  /// They want tall tiles more than wide ones: each tile moves every step's history.
  Policies fused_steps() const {
    Policies all;
    for (const int share : {sharing_saves_ ? 1 : 0, sharing_saves_ ? 0 : 1}) {
      for (const int steps : job_.steps >= 4 ? std::vector{8, 4} : std::vector{2}) {
        for (const int columns : {std::max(full_tile_ / 2, 2), full_tile_}) {
          const auto policy = fused(wide(share, columns),
                                    is_brief(group_, job_) ? 4 : std::min(8, 2 * steps), steps);
          if (job_.steps >= steps && fit(group_, policy, job_).fused_steps == steps)
            all.push_back(policy);
        }
      }
    }
    return all;
  }

  /// Their overlap can cost more than they save, so the cost model picks them and says if they
  /// lead.
  std::pair<Policies, bool> fused_steps_in_3d() const {
    constexpr std::size_t most = 12;
    if (job_.steps == 1 || !group_.can_fuse_steps()) return {};
    auto all = ranked_policies(group_, gpu_, job_);
    const bool leads = !all.empty() && all.front().fused_steps > 1;
    std::erase_if(all, [](const Policy& policy) { return policy.fused_steps == 1; });
    all.resize(std::min(all.size(), leads ? most : most / 4));
    return {all, leads};
  }

  Policy shared_tile(int rows) const {
    return {.tile_size_x = full_tile_,
            .split_channels = suits_split_channels(group_) ? 1 : 0,
            .load_bytes = full_alignment,
            .store_bytes = full_alignment,
            .tile_size_y = rows,
            .use_shmem = 1};
  }

  Policies shared_tiles() const { return {shared_tile(4), shared_tile(2)}; }

  /// For wide filters. Partial sums take each row from there once for all of a tile's rows.
  Policies through_shared_memory() const {
    const bool splits = suits_two_stages(group_);
    Policies all;
    if (!splits && !suits_interleaving(group_)) return all;
    for (const int rows : splits ? std::vector{16, 8, 4, 2} : std::vector{4, 2})
      all.emplace_back(shared_tile(rows)).*
          (splits ? &Policy::two_stages : &Policy::share_partials) = 1;
    return all;
  }

  /// The longest strip that still gives every multiprocessor plenty of warps.
  int strip_length_for(const Policy& policy) const {
    constexpr std::int64_t threads_a_multiprocessor = 768;
    const auto tiling = tiling_of(group_, policy);
    const auto rows = cell_count(group_.stencil.grid_size(job_.size)) * group_.stencil.channels /
                      (std::int64_t{tiling.run} * tiling.across);
    const int warm_up = std::max(1, group_.windows(policy).warm_up * policy.fused_steps);
    // On a long walk, stars drift too far apart to find each other's rows in L2.
    const int enough = (is_3d_ && policy.late_halos != 0 ? 2 : 16) * warm_up;
    // Where a pass is brief, a warp for each scheduler is plenty, and a shorter walk ends sooner.
    int length = is_brief(group_, job_) ? 1 : 16;
    while (length < 16 && rows / length > 4L * warp_size * gpu_.multiprocessors) length *= 2;
    while (length < std::min(256, enough) &&
           rows / (2L * length) >= threads_a_multiprocessor * gpu_.multiprocessors)
      length *= 2;
    return length;
  }

  /// Fitted, and without those that are too large or repeat another.
  Policies usable(const Policies& candidates) const {
    Policies policies;
    for (auto policy : candidates) {
      policy.interleave = suits_interleaving(group_) ? 1 : 0;
      policy.start_early = suits_early_start(group_, job_) ? 1 : 0;
      policy = fit(group_, policy, job_);
      if (policy.strip_length > 0 && !tiling_of(group_, policy).exchanges_rows())
        policy.strip_length = strip_length_for(policy);
      if (is_modest(group_, policy) && obstacle_to(group_, policy, gpu_).empty() &&
          std::count(policies.begin(), policies.end(), policy) == 0)
        policies.push_back(policy);
    }
    return policies;
  }

  const Group& group_;
  const Gpu& gpu_;
  const Job& job_;
  bool is_3d_;
  int full_tile_;
  int depth_;  ///< Of a level's reads, along the walk.
  bool sharing_saves_;
};

}  // namespace

std::vector<Policy> starting_policies(const Group& group, const Gpu& gpu, const Job& job) {
  return Families(group, gpu, job).in_order();
}

}  // namespace stenciltune::core
