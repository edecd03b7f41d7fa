#include "server/store/files/npy.h"

#include <numeric>

#include "absl/strings/str_join.h"
#include "common/status.h"
#include "server/engine/formats/state_file.h"

namespace hannan {

absl::Status WriteNpy(const Path& path, const void* data, bool is_int64,
                      std::span<const Index> shape) {
  // The magic string, version 1.0, and a header length that makes the data start at byte 128.
  constexpr std::string_view kPreamble("\x93NUMPY\x01\x00\x76\x00", 10);
  HANNAN_RETURN_IF_ERROR(MakeDirectories(path.parent_path()));
  HANNAN_ASSIGN_OR_RETURN(AtomicFileWriter writer, AtomicFileWriter::Open(path));
  std::string& text = writer.buffer() = kPreamble;
  absl::StrAppend(&text, "{'descr': '<", is_int64 ? "i8" : "f8",
                  "', 'fortran_order': False, 'shape': (", absl::StrJoin(shape, ", "), ",)}");
  text.resize(127, ' ');
  text += '\n';
  const std::string_view bytes(
      static_cast<const char*>(data),
      std::reduce(shape.begin(), shape.end(), Index{8}, std::multiplies()));
  constexpr std::size_t kChunkBytes = 1 << 20;
  for (std::size_t offset = 0; offset < bytes.size(); offset += kChunkBytes) {
    text += bytes.substr(offset, kChunkBytes);
    HANNAN_RETURN_IF_ERROR(writer.FlushIfFull());
  }
  return writer.Commit();
}

absl::Status WriteState(const Path& path, const SavedState& state) {
  HANNAN_RETURN_IF_ERROR(MakeDirectories(path.parent_path()));
  HANNAN_ASSIGN_OR_RETURN(AtomicFileWriter writer, AtomicFileWriter::Open(path));
  writer.buffer() = FormatStateFileHeader(state);
  for (Index r = 0; r < state[0].replicas(); ++r) {
    for (const StateArray& array : state) {
      writer.buffer().append(reinterpret_cast<const char*>(array.replica_cells(r).data()),
                             array.replica_cells(r).size_bytes());
    }
    HANNAN_RETURN_IF_ERROR(writer.FlushIfFull());
  }
  return writer.Commit();
}

}  // namespace hannan
