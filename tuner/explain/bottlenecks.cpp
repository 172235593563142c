#include "explain/bottlenecks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "explain/figures.hpp"
#include "stencil/schedule/default_space.hpp"
#include "stencil/schedule/rules_of_thumb.hpp"
#include "stencil/schedule/tiling.hpp"
#include "stencil/stencil_problem.hpp"

namespace stenciltune::core {
namespace {

// Rules of thumb from an H100, for each multiprocessor while a copy runs at full speed.
constexpr double copied_bytes_a_cycle = 11.5;
constexpr double bytes_in_flight = 26'000;
constexpr double l2_reads_a_copied_byte = 1.8;
constexpr double l1_sectors_a_cycle = 4;

Configuration settings(std::initializer_list<std::pair<const char*, int>> values) {
  Configuration configuration;
  for (const auto& [name, value] : values) configuration.emplace(name, std::int64_t{value});
  return configuration;
}

class Examiner {
 public:
  Examiner(const Subject& subject, const Evidence& evidence)
      : subject_(subject), evidence_(evidence), stencil_(subject.stencil()) {
    if (stencil_ != nullptr) {
      policy_ = evidence.schedule[evidence.lead].policy;
      tiling_ = tiling_of(group(), policy_);
    }
    if (const auto cost = subject.problem.cost(subject.job)) {
      copied_bytes_ = static_cast<double>(cost->bytes) * evidence.passes;
    } else if (evidence.counters) {
      copied_bytes_ = evidence.counters->dram_bytes.value_or(0);
    }
  }

  std::vector<Bottleneck> run() {
    constexpr double tiny_job_bytes = 500'000;
    if (stencil_ != nullptr && copied_bytes_ < tiny_job_bytes && evidence_.passes == 1) {
      return {
          {Limit::launch, 1,
           fmt::format("the job moves only {}, which takes less time than a kernel takes to start",
                       format_bytes(copied_bytes_))}};
    }
    const Traffic* traffic = evidence_.counters ? &evidence_.counters->traffic : nullptr;
    if (evidence_.traced) traffic = &*evidence_.traced;
    if (traffic != nullptr && copied_bytes_ > 0) {
      examine_dram();
      examine_stores(*traffic);
      examine_loads(*traffic);
      examine_shared_memory(*traffic);
      examine_arithmetic();
    }
    if (evidence_.occupancy) examine_latency(*evidence_.occupancy);
    if (evidence_.resources) examine_spills(*evidence_.resources);
    std::stable_sort(found_.begin(), found_.end(),
                     [](const Bottleneck& a, const Bottleneck& b) { return a.weight > b.weight; });
    return found_;
  }

 private:
  const Group& group() const { return *evidence_.schedule[evidence_.lead].group; }

  double weight_of_cycles(double cycles) const {
    return cycles * copied_bytes_a_cycle / copied_bytes_;
  }

  /// The settings under which a thread's run is one access of the full width.
  Configuration full_width() const {
    if (stencil_ == nullptr) return {};
    const bool splits = suits_split_channels(group());
    return settings({{"tile_size_x", full_width_tile(group().stencil, splits)},
                     {"tile_stride_x", 0},
                     {"split_channels", splits ? 1 : 0},
                     {"use_registers", 1},
                     {"realign", subject_.job.alignment < full_alignment ? 1 : 0},
                     {"load_bytes", full_alignment},
                     {"store_bytes", full_alignment}});
  }
  Configuration taller_tile() const { return settings({{"tile_size_y", 2 * policy_.tile_size_y}}); }

  /// A user's kernel has no floor to compare with, so the counters must say.
  void examine_counted_dram(double busy) {
    const auto cause = fmt::format("DRAM runs at {:.0f}% of its peak", 100 * busy);
    found_.push_back(
        busy >= 0.7
            ? Bottleneck{Limit::dram, 1, cause, {}, "move fewer bytes"}
            : Bottleneck{Limit::latency,
                         1,
                         cause,
                         {},
                         "keep more loads in flight, with more cells a thread or larger blocks"});
  }

  void examine_dram() {
    if (stencil_ == nullptr) {
      if (evidence_.counters && evidence_.counters->dram_busy)
        examine_counted_dram(*evidence_.counters->dram_busy);
      return;
    }
    if (evidence_.passes == 1) {
      found_.push_back({Limit::dram, 1,
                        fmt::format("the job moves {} to and from memory, as any kernel must",
                                    format_bytes(copied_bytes_))});
      return;
    }
    auto wide = full_width();
    wide["fused_steps"] = std::int64_t{std::max(4, 2 * policy_.fused_steps)};
    found_.push_back(
        {Limit::dram,
         1,
         fmt::format("its {} steps take {} passes over memory, {} in all", subject_.job.steps,
                     evidence_.passes, format_bytes(copied_bytes_)),
         {{{"fused_steps", wide["fused_steps"]}}, wide}});
  }

  void examine_stores(const Traffic& traffic) {
    const auto& stores = traffic.stores;
    const auto& counters = evidence_.counters;
    const double written = counters ? counters->traffic.l1_to_l2_bytes : traffic.l1_to_l2_bytes;
    if (stores.used_bytes >= 0.8 * written) return;
    // A tile in registers is stored in a burst, of which L1 merges a part.
    const double unmerged_share = counters || policy_.use_registers == 0 ? 1 : 0.6;
    std::vector<Configuration> remedies;
    if (stencil_ != nullptr) {
      const int run_bytes = tiling_.run * group().stencil.outputs.front().column_bytes();
      if (std::has_single_bit(static_cast<unsigned>(run_bytes)) &&
          run_bytes <= subject_.job.alignment)
        remedies.push_back(settings({{"store_bytes", run_bytes}}));
      if (policy_.block_size_x * run_bytes < sector_bytes) {
        remedies.push_back(
            settings({{"block_size_x", warp_size},
                      {"block_size_y", std::max(1, policy_.threads() / warp_size)}}));
      }
      remedies.push_back(full_width());
    }
    found_.push_back(
        {Limit::partial_stores, unmerged_share * written / copied_bytes_,
         fmt::format("a store request touches {:.1f} sectors and fills {:.0f}% of each, and L1 "
                     "writes through, so L2 takes {}{} for {} of results",
                     stores.sectors_a_request(), 100 * stores.used_share(),
                     counters ? "" : "up to ", format_bytes(written),
                     format_bytes(stores.used_bytes)),
         remedies, "have neighbouring lanes store neighbouring addresses"});
  }

  void examine_loads(const Traffic& traffic) {
    const auto& [requests, sectors, used_bytes] = traffic.loads;
    if (requests == 0 || std::isnan(used_bytes)) return;
    const double cycles =
        std::max(requests, sectors / l1_sectors_a_cycle) +
        std::max(traffic.stores.requests, traffic.stores.sectors / l1_sectors_a_cycle);
    add_if_heavy(
        {Limit::l1_requests,
         weight_of_cycles(cycles),
         fmt::format("L1 serves {} of loads in requests of {:.0f} bytes, which use {:.0f}% "
                     "of the sectors that they touch",
                     format_bytes(used_bytes), used_bytes / requests,
                     100 * traffic.loads.used_share()),
         {settings({{"load_bytes", full_alignment}}), full_width(), taller_tile()},
         "use wider loads, and keep shared values in registers"});
    add_if_heavy({Limit::l2_reads,
                  traffic.l2_to_l1_bytes / l2_reads_a_copied_byte / copied_bytes_,
                  fmt::format("blocks fetch {} from L2, since each needs its own halo",
                              format_bytes(traffic.l2_to_l1_bytes)),
                  {full_width(), taller_tile()},
                  "let a block cover a larger tile"});
  }

  /// Too wide for registers to hold a thread's neighbourhood, so that a shared tile may pay.
  bool has_wide_footprint() const {
    constexpr std::int64_t most_cells = 27;
    const auto& [low, high] = group().footprint;
    std::int64_t cells = 1;
    for (std::size_t axis = 0; axis < low.size(); ++axis) cells *= high[axis] - low[axis] + 1;
    return cells > most_cells;
  }

  void examine_shared_memory(const Traffic& traffic) {
    if (traffic.shared_passes == 0) return;
    const double weight = weight_of_cycles(traffic.shared_passes);
    if (traffic.bank_conflicts > traffic.shared_passes / 5) {
      found_.push_back(
          {Limit::bank_conflicts,
           weight,
           fmt::format("{:.0f}% of the passes through shared memory are repeats, for lanes that "
                       "want one bank",
                       100 * traffic.bank_conflicts / traffic.shared_passes),
           {settings({{"tile_stride_x", 1}}), settings({{"use_shmem", 0}})},
           "pad the shared array's rows, or have neighbouring lanes read neighbouring words"});
    }
    if (policy_.use_shmem == 0 || policy_.two_stages != 0) return;
    if (has_wide_footprint()) {
      return add_if_heavy({Limit::l1_requests,
                           weight,
                           "each cell of the tile in shared memory is read many times over",
                           {taller_tile()}});
    }
    // Its cost adds to the loads' own, since the barrier keeps the two apart.
    found_.push_back(
        {Limit::staging,
         1 + weight,
         "a block spends instructions on copying its tile there and waits at a barrier, "
         "for reuse that L1 and registers give with neither",
         {settings({{"use_shmem", 0}})}});
  }

  void examine_arithmetic() {
    Bottleneck bottleneck{
        Limit::arithmetic,
        0,
        "",
        {settings({{"share_partials", 1}}), settings({{"pack_lanes", 1}}), full_width()},
        "share work between neighbouring outputs"};
    const auto& counters = evidence_.counters;
    if (stencil_ != nullptr) {
      const auto& stencil = group().stencil;
      const auto& group = this->group();
      const int operations = policy_.two_stages != 0
                                 ? group.rows->direct.operations + group.columns->direct.operations
                                 : group.lowered(policy_).operations;
      auto at_one_hertz = subject_.gpu;
      at_one_hertz.clock_hz = at_one_hertz.multiprocessors = 1;
      const auto lanes =
          peak_rate(at_one_hertz, !stencil.inputs.empty() && is_real(stencil.inputs.front().type) &&
                                      stencil.compute_type == ElementType::float64);
      const double values = columns_of(stencil, subject_.job.size) * stencil.planes *
                            subject_.job.steps / (policy_.pack_lanes + 1);
      bottleneck.weight = weight_of_cycles(values * operations / lanes.value_or(1));
      bottleneck.cause = fmt::format("each value takes {} operations", operations);
    } else if (counters && counters->issue_busy && counters->dram_busy > 0.0) {
      bottleneck.weight = *counters->issue_busy / counters->dram_busy.value_or(1);
      bottleneck.cause =
          fmt::format("{:.0f}% of the issue slots are taken", 100 * *counters->issue_busy);
    }
    add_if_heavy(bottleneck);
  }

  /// By Little's law, memory runs at full speed only with enough bytes on their way.
  void examine_latency(const Occupancy& occupancy) {
    const double blocks_each = evidence_.blocks() / subject_.gpu.multiprocessors;
    const double threads =
        std::min<double>(occupancy.blocks, blocks_each) * evidence_.threads_a_block();
    const bool has_few_blocks = blocks_each < occupancy.blocks;
    auto cause = has_few_blocks
                     ? fmt::format("the grid has only {:.0f} threads for {} multiprocessors",
                                   evidence_.blocks() * evidence_.threads_a_block(),
                                   subject_.gpu.multiprocessors)
                     : fmt::format("a multiprocessor holds {:.0f} threads{}", threads,
                                   bound_in_words(occupancy.bound));
    const auto lanes = static_cast<int>(evidence_.threads_a_block());
    if (lanes < warp_size)
      cause += fmt::format(" (each block uses {} of a warp's {} lanes)", lanes, warp_size);
    if (stencil_ == nullptr) {
      constexpr double enough_threads = 384;
      return add_if_heavy({Limit::latency,
                           enough_threads / std::max(1.0, threads),
                           cause + ", too few to hide the wait for memory",
                           {},
                           "use smaller tiles, so that more threads run at once"});
    }
    const auto& stencil = group().stencil;
    const int columns = policy_.use_registers == 0
                            ? tiling_.run
                            : tiling_.run * tiling_.repeats * tiling_.across *
                                  std::max(tiling_.along, policy_.prefetch);
    const int bytes = columns * (bytes_a_column(stencil.inputs) + bytes_a_column(stencil.outputs));
    std::vector<Configuration> remedies{full_width(), taller_tile()};
    if (policy_.strip_length > 0) remedies.insert(remedies.begin(), settings({{"prefetch", 8}}));
    if (has_few_blocks && policy_.strip_length > 1)
      remedies.insert(remedies.begin(), settings({{"strip_length", policy_.strip_length / 2}}));
    if (!has_few_blocks && occupancy.bound == Occupancy::Bound::block_count)
      remedies.insert(remedies.begin(), settings({{"block_size_y", 2 * policy_.block_size_y}}));
    if (lanes < warp_size)
      remedies.insert(remedies.begin(), settings({{"block_size_x", warp_size}}));
    add_if_heavy({Limit::latency, bytes_in_flight / std::max(1.0, threads * bytes),
                  fmt::format("a thread moves only {} bytes at a time and {}, too little to cover "
                              "the wait for memory",
                              bytes, cause),
                  remedies});
  }

  static const char* bound_in_words(Occupancy::Bound bound) {
    switch (bound) {
      case Occupancy::Bound::block_count: return " in blocks this small";
      case Occupancy::Bound::registers: return " with this many registers";
      case Occupancy::Bound::shared_memory: return " with this much shared memory";
      default: return "";
    }
  }

  void examine_spills(const Resources& resources) {
    constexpr double harmless_bytes = 128;
    if (resources.spill_bytes == 0) return;
    found_.push_back({Limit::spills,
                      resources.spill_bytes / harmless_bytes,
                      fmt::format("a thread needs more than its {} registers, and spills {} bytes",
                                  resources.registers, resources.spill_bytes),
                      {settings({{"max_registers", 0}}),
                       settings({{"tile_size_y", std::max(1, policy_.tile_size_y / 2)}}),
                       settings({{"tile_size_x", std::max(1, policy_.tile_size_x / 2)}})},
                      "use a smaller tile or a smaller block"});
  }

  /// For what every kernel does, and matters only once it outlasts the copy.
  void add_if_heavy(Bottleneck bottleneck) {
    if (bottleneck.weight > 1) found_.push_back(std::move(bottleneck));
  }

  const Subject& subject_;
  const Evidence& evidence_;
  const StencilProblem* stencil_;
  Policy policy_;
  Tiling tiling_{};
  double copied_bytes_ = 0;
  std::vector<Bottleneck> found_;
};

}  // namespace

std::vector<Bottleneck> bottlenecks_of(const Subject& subject, const Evidence& evidence) {
  return Examiner(subject, evidence).run();
}

}  // namespace stenciltune::core
