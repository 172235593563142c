#include "mpi/command/grid_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::cli {

using namespace core;
namespace fs = std::filesystem;

namespace {

/// Visits the first element and the length of each stretch that the box has in its file, in order.
void for_each_stretch(FileBox box, bool is_column_major,
                      const std::function<void(std::int64_t, std::int64_t)>& visit) {
  for (auto* axes : {&box.whole, &box.own, &box.first}) {
    if (!is_column_major) std::ranges::reverse(*axes);
  }
  std::int64_t length = 1;
  for (std::size_t axis = 0; axis < box.own.size(); ++axis) {
    length *= box.own[axis];
    if (box.own[axis] < box.whole[axis]) break;
  }
  for (std::uint64_t element = 0; element < box.own_elements(); element += length) {
    std::int64_t place = 0, stride = 1;
    auto rest = static_cast<std::int64_t>(element);
    for (std::size_t axis = 0; axis < box.own.size(); ++axis) {
      place += (box.first[axis] + rest % box.own[axis]) * stride;
      rest /= box.own[axis];
      stride *= box.whole[axis];
    }
    visit(place, length);
  }
}

/// One rank's box of a file that all have opened.
class BoxInFile {
 public:
  BoxInFile(MpiNetwork& network, const Path& file, int mode, const Path& shown)
      : network_(network), shown_(shown), verb_(mode == MPI_MODE_RDONLY ? "read" : "written") {
    auto name = fs::absolute(file).string();
#ifdef MPICH
    // It reads what comes before a colon as the name of a file system.
    if (name.find(':') != std::string::npos) name.insert(0, "ufs:");
#endif
    together(network_, [&] {
      expect(MPI_File_open(network.communicator(), name.c_str(), mode, MPI_INFO_NULL, &file_));
    });
  }
  ~BoxInFile() { MPI_File_close(&file_); }
  BoxInFile(const BoxInFile&) = delete;
  BoxInFile& operator=(const BoxInFile&) = delete;

  /// With `MPI_File_read_at` or `MPI_File_write_at`. When a disk fails one rank, the collective
  /// calls hang or report success, in OMPIO and ROMIO alike, as do ROMIO's with a view.
  template <class Byte, class Move>
  void move(const NpyHeader& header, const FileBox& box, Byte* bytes, const Move& move_piece) {
    constexpr std::int64_t piece_bytes = 16 << 20;
    const int element_bytes = size_of(header.array.type);
    const auto move_stretch = [&](std::int64_t first, std::int64_t length) {
      auto offset = static_cast<std::int64_t>(header.bytes) + first * element_bytes;
      for (const auto end = offset + length * element_bytes; offset < end;) {
        const int count = static_cast<int>(std::min(piece_bytes, end - offset));
        MPI_Status status{};
        int moved = 0;
        expect(move_piece(file_, offset, bytes, count, MPI_BYTE, &status));
        MPI_Get_count(&status, MPI_BYTE, &moved);
        if (moved != count) expect(MPI_ERR_IO);
        offset += count;
        bytes += count;
      }
    };
    together(network_, [&] { for_each_stretch(box, header.is_column_major, move_stretch); });
  }

  void flush() {
    together(network_, [&] { expect(MPI_File_sync(file_)); });
  }

 private:
  void expect(int result) const {
    if (result == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(result, text.data(), &length);
    refuse("{}: cannot be {}: {}", shown_.string(), verb_, text.data());
  }

  MpiNetwork& network_;
  const Path& shown_;
  const char* verb_;
  MPI_File file_ = MPI_FILE_NULL;
};

/// With room for all of it, where the file system can promise that, so that no long run is lost.
void create_draft(const Path& draft, const std::string& header, std::int64_t bytes,
                  const Path& shown) {
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  const bool is_made = file >= 0 && (fallocate(file, 0, 0, bytes) == 0 || errno == EOPNOTSUPP) &&
                       write(file, header.data(), header.size()) == std::ssize(header);
  if (file >= 0 && close(file) == 0 && is_made) return;
  const std::string cause = std::strerror(errno);
  unlink(draft.c_str());
  refuse("{}: cannot be written: {}", shown.string(), cause);
}

}  // namespace

std::uint64_t FileBox::own_elements() const {
  return std::accumulate(own.begin(), own.end(), std::uint64_t{1}, std::multiplies());
}

FileBox box_of(const ImageSpec& image, const Size& whole, const Region& cells, int steps) {
  const auto shape = image.shape();
  const auto axes = [&](const Size& stored) {
    return FileBox::Axes{shape.planes(), static_cast<int>(stored.depth),
                         static_cast<int>(stored.height), static_cast<int>(stored.width),
                         shape.interleaved_channels()};
  };
  FileBox box{
      axes(image.stored_size(whole, steps)), axes(image.stored_size(size_of(cells), steps)), {}};
  const auto first = host::scaled({cells[0].first, cells[1].first, cells[2].first}, shape.scale);
  for (std::size_t axis = 0, place = 3; axis < 3; ++axis) {
    if (shape.axes[axis]) box.first[place--] = static_cast<int>(first[axis]);
  }
  return box;
}

NpyHeader read_npy_header(const Path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) refuse("{}: cannot be read: {}", file.string(), std::strerror(errno));
  std::string start(1 << 16, '\0');
  stream.read(start.data(), std::ssize(start));
  start.resize(stream.gcount());
  try {
    if (!is_npy(start)) refuse("is no .npy file, and ranks can read parts of no other kind");
    auto header = decode_npy_header(start);
    if (fs::file_size(file) < header.bytes + header.data_bytes) refuse("the file is cut short");
    return header;
  } catch (const Error& error) {
    refuse("{}: {}", file.string(), error.what());
  }
}

std::string read_box(MpiNetwork& network, const Path& file, const NpyHeader& header,
                     const FileBox& box) {
  std::string bytes;
  together(network, [&] { bytes.resize(box.own_elements() * size_of(header.array.type)); });
  BoxInFile(network, file, MPI_MODE_RDONLY, file).move(header, box, bytes.data(), MPI_File_read_at);
  together(network, [&] {
    bytes = in_native_order(header, {box.own.begin(), box.own.end()}, std::move(bytes));
  });
  return bytes;
}

DraftFile::DraftFile(MpiNetwork& network, const Path& file, const Array& array)
    : network_(network), type_(array.type), header_(encode_npy(array)) {
  together(network, [&] {
    if (lower_case(file.extension().string()) != ".npy")
      refuse("{}: ranks can write parts only of a .npy file", file.string());
    if (fs::exists(file) && !fs::is_regular_file(file))
      refuse("{}: is no regular file", file.string());
    file_ = fs::exists(file) ? fs::canonical(file) : file;
  });
  const auto drafts = gather_from(network, [&] {
    if (network.rank() > 0) return std::string();
    draft_ = fmt::format("{}.{}.tmp", file_.string(), getpid());
    const auto data_bytes = std::accumulate(array.shape.begin(), array.shape.end(),
                                            std::int64_t{size_of(type_)}, std::multiplies());
    create_draft(draft_, header_, std::ssize(header_) + data_bytes, file);
    return draft_.string();
  });
  draft_ = drafts[0];
}

DraftFile::~DraftFile() {
  std::error_code absent;
  if (network_.rank() == 0) fs::remove(draft_, absent);
}

void DraftFile::write(FileBox box, const std::string& pixels) const {
  together(network_, [&] {
    if (access(draft_.c_str(), W_OK) != 0)
      refuse("{}: cannot be written; all ranks must see its folder", file_.string());
  });
  BoxInFile opened(network_, draft_, MPI_MODE_WRONLY, file_);
  if (network_.rank() > 0 && box.own == box.whole) box.own = {};
  opened.move({.array = {type_, {}, {}}, .bytes = header_.size()}, box, pixels.data(),
              MPI_File_write_at);
  opened.flush();
}

void DraftFile::finish() const {
  together(network_, [&] {
    if (network_.rank() > 0) return;
    std::error_code absent;
    if (fs::exists(file_)) fs::permissions(draft_, fs::status(file_).permissions(), absent);
    fs::rename(draft_, file_);
  });
}

}  // namespace stenciltune::cli
