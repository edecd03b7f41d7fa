#pragma once

#include "server/engine/games/games.h"

namespace hannan {

GameOr MakeGame(const v1::Game& spec, const GameFiles& files, const FormatOptions& format,
                const Seating& seating = {});

// Whether `name` has the extension of a game file, including formats that MakeGame rejects.
bool IsGameFile(const std::string& name);

}  // namespace hannan
