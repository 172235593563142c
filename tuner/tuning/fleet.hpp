#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace stenciltune::core {

/// One machine's part of a list of jobs.
struct Shard {
  std::size_t number = 1;  ///< From 1 to `count`.
  std::size_t count = 1;
};

/// Reads `I/N`.
Shard parse_shard(std::string_view text);

/// Deals the jobs out in the order of `key`, so that machines agree however each lists them.
template <class Task, class Key>
std::vector<Task> share_of(const Shard& shard, std::vector<Task> tasks, const Key& key) {
  if (shard.count == 1) return tasks;
  std::stable_sort(tasks.begin(), tasks.end(),
                   [&](const Task& a, const Task& b) { return key(a) < key(b); });
  std::vector<Task> share;
  for (auto i = shard.number - 1; i < tasks.size(); i += shard.count)
    share.push_back(std::move(tasks[i]));
  return share;
}

/// Calls `work(gpu, job)` on a thread for each GPU, given by its model's name. Results hold for
/// a model, so each model does every job once, on whichever of its GPUs is free. A GPU takes no
/// more after `work` returns false or throws. The first exception is rethrown when all have ended.
void share_among_gpus(const std::vector<std::string>& models, std::size_t jobs,
                      const std::function<bool(std::size_t gpu, std::size_t job)>& work);

}  // namespace stenciltune::core
