#include "server/engine/formats/state_file.h"

#include <cmath>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/limits.h"
#include "common/text.h"

namespace hannan {
namespace {

constexpr std::string_view kNpyMagic("\x93NUMPY\x01\x00", 8);

// Parses one field of the dtype: "NAME','<f8'", optionally followed by the shape ",(A,B)".
std::optional<StateArray> ReadStateField(const std::string& text) {
  const std::vector<std::string> tokens =
      absl::StrSplit(text, absl::ByAnyChar("',()"), absl::SkipEmpty());
  if (tokens.size() < 2 || tokens[1] != "<f8") return std::nullopt;
  StateArray array{tokens[0]};
  for (const std::string& token : std::span(tokens).subspan(2)) {
    int length = 0;
    if (!absl::SimpleAtoi(token, &length) || length < 1 ||
        array.width() > limits::kMaxGameFileBytes / length) {
      return std::nullopt;
    }
    array.shape.push_back(length);
  }
  return array;
}

}  // namespace

std::string FormatStateFileHeader(const SavedState& state) {
  std::string text = "{'descr': [";
  for (const StateArray& array : state) {
    absl::StrAppend(&text, "('", array.name, "', '<f8', (", absl::StrJoin(array.shape, ", "),
                    ",)), ");
  }
  absl::StrAppend(&text, "], 'fortran_order': False, 'shape': (", state[0].replicas(), ",)}");
  text.resize((text.size() + 10) / 64 * 64 + 53, ' ');
  text += '\n';
  return std::string(kNpyMagic) + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

absl::StatusOr<SavedState> ReadStateFile(const InputFile& file) {
  const auto format_error = [&](const std::string& reason) {
    return Invalid(file.name, " ", reason,
                   "; a state file is a NumPy array with a record of float64 fields for each "
                   "replica, like a result's state/0.npy");
  };
  const std::string& bytes = file.content;
  if (bytes.size() < 10 || !bytes.starts_with(kNpyMagic)) return format_error("is not a .npy file");
  std::uint16_t length = 0;
  std::memcpy(&length, &bytes[8], 2);
  const std::string header = absl::StrReplaceAll(bytes.substr(10, length), {{" ", ""}});
  const std::size_t fields_begin = header.find("'descr':[(");
  const std::size_t fields_end = header.find(']', fields_begin);
  const std::size_t shape = header.find("'shape':(", fields_end);
  if (shape == std::string::npos) return format_error("has no named fields");
  SavedState state;
  Index width = 0;
  for (const auto text :
       absl::StrSplit(header.substr(fields_begin + 9, fields_end - fields_begin - 9), "('",
                      absl::SkipEmpty())) {
    std::optional<StateArray> array = ReadStateField(std::string(text));
    if (!array) {
      return format_error("has a field whose type is not float64 or whose shape is invalid");
    }
    width += state.emplace_back(*std::move(array)).width();
  }
  Index replicas = 0;
  const Index size = std::ssize(bytes) - 10 - length;
  if (!absl::SimpleAtoi(header.substr(shape + 9, header.find(",)", shape) - shape - 9),
                        &replicas) ||
      replicas < 1 || width == 0) {
    return format_error("is not a list of records");
  }
  if (size % (8 * width) != 0 || size / (8 * width) != replicas) {
    return format_error(absl::StrCat(
        "is truncated or too long: it has ", FormatCount(std::max<Index>(size, 0), "byte"),
        " of data, expected ", FormatCount(replicas, "record"), " of ", 8 * width, " bytes"));
  }
  const char* next = &bytes[10 + length];
  for (StateArray& array : state) array.cells.resize(replicas * array.width());
  for (Index r = 0; r < replicas; ++r) {
    for (StateArray& array : state) {
      const std::span<double> cells = array.replica_cells(r);
      std::memcpy(cells.data(), next, cells.size_bytes());
      next += cells.size_bytes();
      if (std::ranges::all_of(cells, [](double x) { return std::isfinite(x); })) continue;
      return Invalid(file.name, ": ", QuoteText(array.name), " of replica ", r, " must be finite");
    }
  }
  return state;
}

}  // namespace hannan
