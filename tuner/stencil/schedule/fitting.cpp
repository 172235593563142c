#include "stencil/schedule/fitting.hpp"
#include "stencil/schedule/wide_layout.hpp"

#include <algorithm>

namespace stenciltune::core {
namespace {

class Fitter {
 public:
  Fitter(const Group& group, const Policy& policy, const Job& job,
         std::vector<Adjustment>* adjustments)
      : group_(group), stencil_(group.stencil), p_(policy), job_(job), adjustments_(adjustments) {}

  Policy run() {
    change(&Policy::fused_levels, std::min(p_.fused_levels, group_.level_count()), {});
    require(&Policy::split_channels, stencil_.channels > 1, {});
    require(&Policy::tile_stride_x, p_.tile_size_x > 1, {});
    for (const auto member :
         {&Policy::use_shmem, &Policy::fused_steps, &Policy::fused_levels, &Policy::strip_length,
          &Policy::share_partials, &Policy::pack_lanes, &Policy::use_shuffle, &Policy::realign}) {
      require(member, p_.use_registers != 0, "it needs use_registers=1");
    }
    const auto is_whole_image = [](const ImageSpec& input) { return input.sampling.elements == 1; };
    require(&Policy::use_shmem,
            !stencil_.inputs.empty() && std::ranges::all_of(stencil_.inputs, is_whole_image),
            "it needs inputs with the scale and the channels of the results");
    if (stencil_.reduction_count() > 0 && p_.threads() % warp_size != 0)
      change(&Policy::block_size_x, round_up(p_.block_size_x, warp_size),
             "reductions need whole warps");
    fit_row_split();
    fit_warp_techniques();
    fit_exchange();
    if (group_.fuses(p_) && p_.strip_length == 0)
      change(&Policy::strip_length, 128, "fused steps and levels stream");
    require(&Policy::prefetch, p_.strip_length > 0, "it needs a strip_length");
    fit_late_halos();
    fit_accesses();
    fit_queue();
    require(&Policy::interleave,
            p_.use_registers != 0 && p_.pack_lanes == 0 && tiling_of(group_, p_).run > 1, {});
    return p_;
  }

 private:
  void change(int Policy::*member, int value, std::string_view reason) {
    if (p_.*member == value) return;
    p_.*member = value;
    if (adjustments_ != nullptr) adjustments_->push_back({member, reason});
  }

  /// An empty reason says that the parameter makes no difference here.
  void require(int Policy::*member, bool condition, std::string_view reason) {
    if (!condition) change(member, Policy{}.*member, reason);
  }

  void fit_row_split() {
    require(&Policy::two_stages, group_.columns != nullptr, "it needs a separable 2D stencil");
    require(&Policy::two_stages,
            p_.use_shmem != 0 && p_.tile_stride_x == 0 && p_.tile_size_z * p_.block_size_z == 1,
            "it needs use_shmem=1, tile_stride_x=0, tile_size_z=1 and block_size_z=1");
    require(&Policy::share_partials, p_.two_stages == 0, {});
    require(&Policy::pack_lanes, p_.two_stages == 0, "it needs two_stages=0");
  }

  void fit_warp_techniques() {
    for (const auto member : {&Policy::fused_steps, &Policy::fused_levels, &Policy::strip_length,
                              &Policy::use_shuffle, &Policy::realign}) {
      require(member, p_.block_size_x % warp_size == 0,
              "it needs a block_size_x that is a multiple of 32");
      require(member, p_.use_shmem == 0 && p_.tile_stride_x == 0,
              "it needs use_shmem=0 and tile_stride_x=0");
    }
    require(&Policy::realign, job_.alignment < full_alignment, {});
    require(&Policy::fused_steps, group_.can_fuse_steps(),
            "it needs Feeds, all levels in one kernel, and wrap on every image of an axis or none");
    fit_fusion(&Policy::fused_steps);
    fit_fusion(&Policy::fused_levels);
    const auto& [low, high] = group_.footprint;
    const int halo = std::max({0, -low[0], high[0]}) * stencil_.channels;
    require(&Policy::use_shuffle, halo <= tiling_of(group_, p_).run,
            "it needs a tile_size_x that covers the stencil's reach in x");
    require(&Policy::use_shuffle, !group_.fuses(p_) && halo > 0, {});
    require(&Policy::use_shuffle, p_.realign == 0, "it needs realign=0");
  }

  void fit_fusion(int Policy::*count) {
    if (p_.*count == 1) return;
    const auto tiling = tiling_of(group_, p_);
    require(count, stencil_.dimensions == 3 || tiling.across == 1, "it needs tile_size_z=1");
    require(count, tiling.owning_lanes() > 0, "so many need a larger tile_size_x");
    if (!tiling.exchanges_rows()) return;
    require(count, p_.block_size_x == warp_size && p_.block_size_z == 1,
            "in 3D it needs block_size_x=32 and block_size_z=1");
    require(count, tiling.owned_rows() > 0, "so many need a larger block_size_y or tile_size_y");
  }

  void fit_exchange() {
    const bool exchanges = tiling_of(group_, p_).exchanges_rows();
    const bool is_flat = group_.footprint.low[2] == 0 && group_.footprint.high[2] == 0;
    require(
        &Policy::spread_rows, exchanges && is_flat && p_.fused_steps > 1,
        "it needs fused_steps on a 2D stencil with no Scale, block_size_x=32, and a tall block");
    require(&Policy::stagger_warps,
            exchanges && !is_flat && p_.block_size_y > 4 && p_.share_partials == 0,
            "it needs fused steps or levels in 3D, block_size_y above 4, and share_partials=0");
    require(&Policy::unrolled_tiles, group_.fuses(p_) && p_.spread_rows == 0,
            "it needs fused steps or levels, and spread_rows=0");
    if (p_.spread_rows == 0) return;
    // Its walk is through the images of a batch, which have nothing in common.
    for (const auto member : {&Policy::strip_length, &Policy::tile_size_z}) change(member, 1, {});
    for (const auto member : {&Policy::prefetch, &Policy::queued_tiles, &Policy::share_partials})
      change(member, 0, {});
  }

  void fit_queue() {
    require(&Policy::queued_tiles, p_.strip_length > 0, "it needs a strip_length");
    require(&Policy::queued_tiles,
            p_.realign == 0 &&
                in_whole_words(stencil_.inputs, tiling_of(group_, p_).run, p_.load_bytes),
            "it needs realign=0, and loads of 4 bytes or more");
    require(&Policy::share_queue,
            p_.queued_tiles > 0 && stencil_.dimensions == 3 && !group_.fuses(p_) &&
                p_.block_size_x == warp_size && p_.block_size_z == 1,
            "it needs queued_tiles in 3D with nothing fused, block_size_x=32 and block_size_z=1");
    const auto is_copied_whole = [](const ImageSpec& input) {
      return input.sampling.elements == 1 && size_of(input.type) >= 4;
    };
    require(&Policy::share_queue,
            !stencil_.inputs.empty() && std::ranges::all_of(stencil_.inputs, is_copied_whole),
            "it needs inputs of 4 or 8 bytes, with the scale and the channels of the results");
    require(&Policy::share_queue, p_.block_size_y > 1, {});
    for (const auto member : {&Policy::prefetch, &Policy::use_shuffle})
      require(member, p_.queued_tiles == 0, "it needs queued_tiles=0");
  }

  void fit_late_halos() {
    require(&Policy::late_halos, group_.late_halos.has_value(), "it needs a star-shaped stencil");
    require(&Policy::late_halos, p_.strip_length > 0 && p_.fused_steps == 1,
            "it needs a strip_length and fused_steps=1");
    require(&Policy::share_partials, p_.late_halos == 0, "it needs late_halos=0");
  }

  /// The widest access that any of `images` gets.
  template <class Images>
  static int widest(const Images& images, int run, int wanted) {
    int bytes = 1;
    for (const auto& image : images) bytes = std::max(bytes, access_bytes(image, run, wanted));
    return bytes;
  }

  /// Whether each of `images` is accessed in whole registers.
  template <class Images>
  static bool in_whole_words(const Images& images, int run, int wanted) {
    return std::all_of(images.begin(), images.end(),
                       [&](const auto& image) { return access_bytes(image, run, wanted) >= 4; });
  }

  /// What to ask of the templates for `images`: the narrowest width that gives each the same
  /// access.
  template <class Images>
  int fitted_width(const Images& images, int run, int wanted) const {
    const int allowed = p_.realign != 0 ? wanted : std::min(wanted, job_.alignment);
    const int bytes =
        widest(images, p_.use_registers != 0 ? run : 1, p_.use_registers != 0 ? allowed : 1);
    int narrowest = bytes;
    for (const auto& image : images) narrowest = std::min(narrowest, size_of(image.type));
    // With mixed types, a width that only the wider elements reach must not widen the others.
    return std::max(narrowest, std::min(bytes, p_.use_registers != 0 ? allowed : 1));
  }

  /// A fused step hands its registers to the next, so both must hold as many elements in each.
  bool feeds_whole_words(int run) const {
    return std::all_of(stencil_.outputs.begin(), stencil_.outputs.end(),
                       [&](const ImageSpec& output) {
                         const auto word = [&](int wanted) {
                           return std::min(4, access_bytes(output, run, wanted));
                         };
                         return !output.feeds || word(p_.load_bytes) == word(p_.store_bytes);
                       });
  }

  void fit_accesses() {
    const int run = tiling_of(group_, p_).run;
    const auto has_whole_words = [&] {
      return in_whole_words(stencil_.inputs, run, p_.load_bytes) &&
             in_whole_words(stencil_.outputs, run, p_.store_bytes);
    };
    require(&Policy::realign, has_whole_words(), "it needs loads and stores of 4 bytes or more");
    if (p_.fused_steps > 1 && !feeds_whole_words(run)) {
      const int narrower = std::min(p_.load_bytes, p_.store_bytes);
      change(&Policy::load_bytes, narrower, {});
      change(&Policy::store_bytes, narrower, {});
    }
    change(&Policy::load_bytes, fitted_width(stencil_.inputs, run, p_.load_bytes), {});
    change(&Policy::store_bytes, fitted_width(stencil_.outputs, run, p_.store_bytes), {});
    require(&Policy::pack_lanes, group_.lowered(p_).packed_operations > 0, {});
    require(&Policy::pack_lanes, run % 8 == 0 && has_whole_words(),
            "it needs a run of 8, 16 or more columns, and loads and stores of 4 bytes or more");
  }

  const Group& group_;
  const Stencil& stencil_;
  Policy p_;
  const Job& job_;
  std::vector<Adjustment>* adjustments_;
};

/// Of any one reduction.
std::int64_t terms_a_thread(const Group& group, const Policy& policy) {
  std::int64_t elements = 0;
  for (const auto& output : group.stencil.outputs) {
    if (output.is_reduction())
      elements = std::max<std::int64_t>(elements, output.sampling.elements);
  }
  const auto tiling = tiling_of(group, policy);
  return elements * tiling.run * tiling.repeats * tiling.across *
         std::max(tiling.along, policy.strip_length);
}

}  // namespace

Policy fit(const Group& group, Policy policy, const Job& job,
           std::vector<Adjustment>* adjustments) {
  if (group.term) return fit_wide(group, policy, job, adjustments);
  return Fitter(group, policy, job, adjustments).run();
}

std::string_view obstacle_to(const Group& group, const Policy& policy, const Gpu& gpu) {
  constexpr std::int64_t max_registers = 1024;  // Far into spilling, which a user may want to see.
  constexpr std::int64_t max_operations = 60'000;
  constexpr std::int64_t max_terms = (1 << 23) / warp_size;  // See `BinnedSum`.
  if (policy.threads() > max_threads_per_block) return "a block can have at most 1024 threads";
  if (shared_bytes_of(group, policy) > gpu.shared_bytes_per_block) {
    return "its tile is larger than this GPU's shared memory";
  }
  if (group.term) return obstacle_to_wide(group, policy);
  if (terms_a_thread(group, policy) > max_terms)
    return "a thread has too many cells to add up exactly";
  const auto demand = demand_of(group, policy);
  if (demand.registers > max_registers || demand.unrolled_operations > max_operations) {
    return "its tile is too large for a thread's registers";
  }
  return {};
}

}  // namespace stenciltune::core
