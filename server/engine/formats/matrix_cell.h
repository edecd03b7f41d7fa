#pragma once

#include <string>
#include <vector>

#include "server/engine/formats/spec_version.h"

// Parsing and classification of one cell of a payoff matrix.
namespace hannan {

struct CellSyntax {
  // Returns the numbers in `cell`, or none if it is text. If `separator` is not a comma, a comma
  // between digits is a decimal comma, except in "(3,3)".
  std::vector<double> ParseNumbers(const std::string& cell) const;
  bool IsText(const std::string& cell) const { return ParseNumbers(cell).empty(); }

  // Returns true if a space, comma or point in the numeric `cell` may be a thousands separator.
  bool MayHaveThousandsSeparator(const std::string& cell) const;

  char separator;
  FormatOptions format;
};

// Returns true if `cell` has a digit or a fraction and no letter: "1 €", "½", "(5)".
bool LooksLikeNumber(const std::string& cell);

// Returns true if a pair of numbers could also be read as one: "1 500", "1 1/2".
bool MayBeOneNumber(const std::string& cell);

// Returns true for a heading such as "Player 2" or "Column player".
bool IsPlayerHeading(const std::string& cell);

}  // namespace hannan
