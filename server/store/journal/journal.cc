#include "server/store/journal/journal.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <bit>
#include <cstring>
#include <fstream>

#include "common/status.h"

namespace hannan {
namespace {

constexpr std::string_view kMagic = "HANNANJ\n";
constexpr std::uint32_t kVersion = 1;

struct RecordHeader {
  std::uint32_t length, length_crc, body_crc;
};
static_assert(sizeof(RecordHeader) == 12 && std::endian::native == std::endian::little);

std::uint32_t ComputeCrc32(const void* bytes, std::size_t size) {
  return static_cast<std::uint32_t>(crc32_z(0, static_cast<const Bytef*>(bytes), size));
}

}  // namespace

absl::StatusOr<JournalWriter> JournalWriter::Open(const Path& path, std::int64_t size) {
  HANNAN_ASSIGN_OR_RETURN(File file, File::Open(path, O_WRONLY | O_CREAT | O_APPEND));
  if (::ftruncate(file.descriptor(), size) != 0) return FileError("write", path);
  if (size == 0) {
    HANNAN_RETURN_IF_ERROR(file.Write(
        std::string(kMagic).append(reinterpret_cast<const char*>(&kVersion), sizeof kVersion)));
  }
  return JournalWriter(std::move(file));
}

absl::Status JournalWriter::Append(const v1::JournalRecord& record) {
  buffer_.resize(sizeof(RecordHeader));
  if (!record.AppendToString(&buffer_)) {
    return Invalid("a round is too large for the journal; set `journal: false`");
  }
  RecordHeader header{.length = static_cast<std::uint32_t>(buffer_.size() - sizeof(RecordHeader))};
  header.length_crc = ComputeCrc32(&header.length, sizeof header.length);
  header.body_crc = ComputeCrc32(&buffer_[sizeof(RecordHeader)], header.length);
  std::memcpy(buffer_.data(), &header, sizeof header);
  return file_->Write(buffer_);
}

absl::StatusOr<JournalReader> JournalReader::Open(const Path& path) {
  auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*file) return FileError("open", path);
  return Open(std::move(file), path);
}

absl::StatusOr<JournalReader> JournalReader::Open(std::unique_ptr<std::istream> stream,
                                                  std::string name) {
  JournalReader reader(std::move(stream), std::move(name));
  if (!reader.ReadIntoBuffer(kMagic.size() + sizeof kVersion)) return reader;
  if (!reader.buffer_.starts_with(kMagic)) {
    return reader.CorruptionError("the file does not start with the journal header");
  }
  std::uint32_t version = 0;
  std::memcpy(&version, &reader.buffer_[kMagic.size()], sizeof version);
  if (version != kVersion) {
    return Invalid(reader.name_, " has format version ", version, ", expected ", kVersion,
                   "; upgrade Hannan");
  }
  reader.valid_byte_count_ = std::ssize(reader.buffer_);
  return reader;
}

absl::StatusOr<bool> JournalReader::Next(v1::JournalRecord& record) {
  RecordHeader header{};
  if (!ReadIntoBuffer(sizeof header)) return HandleInvalidRecord();
  std::memcpy(&header, buffer_.data(), sizeof header);
  if (ComputeCrc32(&header.length, sizeof header.length) != header.length_crc ||
      !ReadIntoBuffer(header.length) ||
      ComputeCrc32(buffer_.data(), buffer_.size()) != header.body_crc) {
    return HandleInvalidRecord();
  }
  if (!record.ParseFromString(buffer_)) return CorruptionError("a record cannot be parsed");
  valid_byte_count_ += static_cast<std::int64_t>(sizeof header + header.length);
  return true;
}

// Grows the buffer as bytes arrive, so that a corrupt length causes no large allocation.
bool JournalReader::ReadIntoBuffer(std::size_t size) {
  for (buffer_.clear(); buffer_.size() < size && *stream_;) {
    const std::size_t offset = buffer_.size();
    buffer_.resize(std::min(size, offset + (1 << 20)));
    stream_->read(&buffer_[offset], static_cast<std::streamsize>(buffer_.size() - offset));
  }
  return static_cast<bool>(*stream_);
}

// Distinguishes a torn write, after which a crash leaves only zeros or nothing, from corruption.
absl::StatusOr<bool> JournalReader::HandleInvalidRecord() {
  for (char byte = 0; stream_->get(byte);) {
    if (byte != 0) return CorruptionError("a checksum is wrong");
  }
  if (stream_->bad()) return CorruptionError("it cannot be read");
  return false;
}

absl::Status JournalReader::CorruptionError(const std::string& detail) const {
  return absl::DataLossError(
      absl::StrCat(name_, " is damaged after byte ", valid_byte_count_, ": ", detail,
                   ". Restore it from a copy, or keep the rounds before that with `truncate -s ",
                   valid_byte_count_, " ", name_, "`"));
}

}  // namespace hannan
