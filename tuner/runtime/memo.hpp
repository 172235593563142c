#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

namespace stenciltune::core {

/// Remembers values for many threads. It starts afresh when it is full, so that a program that
/// meets ever new sizes stays flat.
template <class Key, class Value>
class Memo {
 public:
  /// `make` runs under no lock, so that a slow one holds up no other thread. Where keys have a
  /// `generation`, a new value of a later one drops those before it.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, const Make& make, std::uint64_t generation = 0) {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = values_.find(key); found != values_.end()) return found->second;
    }
    auto value = std::make_shared<const Value>(make());
    const std::unique_lock lock(mutex_);
    if (values_.size() >= capacity || generation > generation_) values_.clear();
    generation_ = std::max(generation, generation_);
    return values_.emplace(key, std::move(value)).first->second;
  }

 private:
  static constexpr std::size_t capacity = 4096;

  std::shared_mutex mutex_;
  std::uint64_t generation_ = 0;
  std::map<Key, std::shared_ptr<const Value>> values_;
};

}  // namespace stenciltune::core
