#include "mpi/command/grid_files.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"

namespace stenciltune::cli {

using namespace core;
namespace fs = std::filesystem;

namespace {

/// One rank's box of a file that all have opened.
class BoxInFile {
 public:
  BoxInFile(MpiNetwork& network, const Path& file, int mode, const Path& shown)
      : network_(network), shown_(shown) {
    auto name = fs::absolute(file).string();
#ifdef MPICH
    // It reads what comes before a colon as the name of a file system.
    if (name.find(':') != std::string::npos) name.insert(0, "ufs:");
#endif
    expect(MPI_File_open(network.communicator(), name.c_str(), mode, MPI_INFO_NULL, &file_));
  }
  ~BoxInFile() { MPI_File_close(&file_); }
  BoxInFile(const BoxInFile&) = delete;
  BoxInFile& operator=(const BoxInFile&) = delete;

  /// With `MPI_File_read_all` or its like, a piece at a time, since MPI buffers what it moves.
  template <class Byte, class Move>
  void move(const NpyHeader& header, const FileBox& box, std::span<Byte> bytes,
            const Move& move_piece) {
    constexpr std::size_t piece_bytes = 16 << 20;
    const int element_bytes = size_of(header.array.type);
    MPI_Datatype element = MPI_DATATYPE_NULL, part = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(element_bytes, MPI_BYTE, &element);
    MPI_Type_create_subarray(
        static_cast<int>(box.whole.size()), box.whole.data(), box.own.data(), box.first.data(),
        header.is_column_major ? MPI_ORDER_FORTRAN : MPI_ORDER_C, element, &part);
    MPI_Type_commit(&part);
    const int result = MPI_File_set_view(file_, static_cast<MPI_Offset>(header.bytes), MPI_BYTE,
                                         part, "native", MPI_INFO_NULL);
    MPI_Type_free(&part);
    MPI_Type_free(&element);
    expect(result);
    std::uint64_t most = bytes.size();
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_UINT64_T, MPI_MAX, network_.communicator());
    for (std::uint64_t done = 0; done < most; done += piece_bytes) {
      const auto piece = bytes.first(std::min(piece_bytes, bytes.size()));
      bytes = bytes.subspan(piece.size());
      MPI_Status status{};
      int moved = 0;
      const int own =
          move_piece(file_, piece.data(), static_cast<int>(piece.size()), MPI_BYTE, &status);
      if (own == MPI_SUCCESS && !piece.empty()) MPI_Get_count(&status, MPI_BYTE, &moved);
      expect(own == MPI_SUCCESS && moved < std::ssize(piece) ? MPI_ERR_IO : own);
    }
  }

  void flush() { expect(MPI_File_sync(file_)); }

 private:
  void expect(int result) const {
    together(network_, [&] {
      if (result == MPI_SUCCESS) return;
      std::array<char, MPI_MAX_ERROR_STRING> text{};
      int length = 0;
      MPI_Error_string(result, text.data(), &length);
      fail(ErrorKind::failed, "{}: {}", shown_.string(), text.data());
    });
  }

  MpiNetwork& network_;
  const Path& shown_;
  MPI_File file_ = MPI_FILE_NULL;
};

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
  BoxInFile(network, file, MPI_MODE_RDONLY, file)
      .move(header, box, std::span(bytes), MPI_File_read_all);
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
    if (!(std::ofstream(draft_, std::ios::binary) << header_ << std::flush))
      refuse("{}: cannot be written: {}", file.string(), std::strerror(errno));
    return draft_.string();
  });
  draft_ = drafts[0];
}

DraftFile::~DraftFile() {
  std::error_code absent;
  if (network_.rank() == 0) fs::remove(draft_, absent);
}

void DraftFile::write(const FileBox& box, const std::string& pixels) const {
  together(network_, [&] {
    if (access(draft_.c_str(), W_OK) != 0)
      refuse("{}: cannot be written; all ranks must see its folder", file_.string());
  });
  BoxInFile opened(network_, draft_, MPI_MODE_WRONLY, file_);
  const bool is_a_copy = network_.rank() > 0 && box.own == box.whole;
  opened.move({.array = {type_, {}, {}}, .bytes = header_.size()}, box,
              std::span(pixels).first(is_a_copy ? 0 : pixels.size()), MPI_File_write_all);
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
