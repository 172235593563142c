// .npy files of which each rank holds a box. All ranks make these calls together.
#pragma once

#include "grid/split.hpp"
#include "image/npy.hpp"
#include "mpi/mpi_network.hpp"

namespace stenciltune::cli {

/// An image's axes as a .npy file has them, and one rank's part: planar channels, the three that
/// are stored from the last to the first, and interleaved channels.
struct FileBox {
  using Axes = std::array<int, 5>;
  Axes whole;
  Axes own;
  Axes first;

  std::uint64_t own_elements() const;
};

/// A table or a reduction is whole on every rank.
FileBox box_of(const core::ImageSpec& image, const Size& whole, const core::Region& cells,
               int steps);

/// It calls no other rank.
core::NpyHeader read_npy_header(const core::Path& file);
/// In row-major order and this machine's byte order.
std::string read_box(core::MpiNetwork& network, const core::Path& file,
                     const core::NpyHeader& header, const FileBox& box);

/// A file that has another name until it is whole, and is removed if it never is.
class DraftFile {
 public:
  /// `array` gives the type and the shape.
  DraftFile(core::MpiNetwork& network, const core::Path& file, const core::Array& array);
  ~DraftFile();
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;

  /// Of a box that all ranks have, only rank 0's is written.
  void write(FileBox box, const std::string& pixels) const;
  void finish() const;

 private:
  core::MpiNetwork& network_;
  core::Path file_;
  core::Path draft_;
  core::ElementType type_;
  std::string header_;
};

}  // namespace stenciltune::cli
