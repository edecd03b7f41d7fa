#include "server/engine/model/game.h"

namespace hannan {

Game::Game(std::string title, std::vector<Role> roles, GameCapabilities capabilities)
    : title_(std::move(title)), roles_(std::move(roles)), capabilities_(capabilities) {
  Index row_count = 0;
  for (const Role& role : roles_) {
    first_rows_.push_back(std::exchange(row_count, row_count + role.member_count()));
  }
  positions_.resize(row_count);
  for (int seat = 0; seat < seat_count(); ++seat) {
    std::vector<int>& players = roles_[seat].players;
    if (players.empty()) players = {seat};
    for (int m = 0; m < std::ssize(players); ++m) positions_[players[m]] = {seat, m};
  }
}

Round Game::NewRound(Index replicas) const {
  Round round;
  for (const Role& role : roles_) {
    const Index lanes = role.member_count() * replicas;
    round.actions.emplace_back(role.actions, lanes);
    round.outcomes.push_back({Batch(1, lanes), Batch(role.actions.size, lanes),
                              Batch(capabilities_.searched_gains ? 1 : 0, lanes),
                              Batch(capabilities_.searched_regret ? 1 : 0, lanes)});
    if (has_contexts_) round.contexts.emplace_back(role.context, lanes);
    if (matched_game() == nullptr) continue;
    std::vector<Actions>& profile = round.match_profiles.emplace_back();
    for (const Role& matched : matched_game()->roles()) {
      profile.emplace_back(matched.actions, lanes);
    }
  }
  round.next_contexts = round.contexts;
  round.state = IndexBatch(states().empty() ? 0 : 1, replicas);
  round.playing = MakeIndexRange(replicas);
  return round;
}

}  // namespace hannan
