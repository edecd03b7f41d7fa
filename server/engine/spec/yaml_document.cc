#include "server/engine/spec/yaml_document.h"

#include <yaml-cpp/eventhandler.h>

#include <sstream>

namespace hannan {
namespace {

using YAML::anchor_t;
using YAML::Mark;
using Style = YAML::EmitterStyle::value;
using StringRef = const std::string&;

struct DocumentScanner final : YAML::EventHandler {
  void OnDocumentStart(const Mark& mark) override { start = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const Mark&, anchor_t) override {}
  void OnAlias(const Mark&, anchor_t) override { empty = false; }
  void OnScalar(const Mark&, StringRef, anchor_t, StringRef) override { empty = false; }
  void OnSequenceStart(const Mark&, StringRef, anchor_t, Style) override { empty = false; }
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark&, StringRef, anchor_t, Style) override { empty = false; }
  void OnMapEnd() override {}

  Mark start;
  bool empty = true;
};

}  // namespace

std::optional<Mark> FindSecondDocument(const std::string& text) {
  std::istringstream in(text);
  YAML::Parser parser(in);
  DocumentScanner first;
  DocumentScanner second;
  if (!parser.HandleNextDocument(first) || !parser.HandleNextDocument(second)) return std::nullopt;
  if (second.empty && !parser.HandleNextDocument(first)) return std::nullopt;
  return second.start;
}

}  // namespace hannan
