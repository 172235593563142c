// What a traced kernel tells the process that loaded it.
#pragma once

namespace emulator {

/// `site` stands for the instruction.
class Listener {
 public:
  virtual void access(const void* site, const char* address, int bytes, bool is_shared,
                      bool is_store) = 0;
  /// Whether `condition` holds in all the lanes that come here together.
  virtual bool vote(const void* site, bool condition) = 0;

 protected:
  ~Listener() = default;
};

}  // namespace emulator
