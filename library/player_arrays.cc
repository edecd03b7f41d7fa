#include "library/player_arrays.h"

#include <cmath>

namespace hannan {

PlayerArrays::PlayerArrays(const Plan& plan) {
  const GameCapabilities& capabilities = plan.game().capabilities();
  for (int i = 0; i < plan.seat_count(); ++i) {
    const ActionSet& set = plan.game().role(i).actions;
    std::array<Index, kArrayCount> real_rows{};
    std::array<Index, kArrayCount> integer_rows{};
    set.finite() ? integer_rows[HANNAN_ACTION] = 1 : real_rows[HANNAN_ACTION] = set.size;
    if (!plan.seat(i).built_in()) {
      const Seat seat = plan.DescribeSeat(i);
      real_rows[HANNAN_REPORT] = set.size;
      real_rows[HANNAN_FEEDBACK] = seat.feedback_rows();
      integer_rows[HANNAN_SOURCE_ROUNDS] = seat.max_delay ? 1 : 0;
      if (seat.profile_index) integer_rows[HANNAN_PROFILE] = std::ssize(seat.revealed);
    }
    const ContextForm& context = plan.game().role(i).context;
    if (!plan.seat(i).built_in() || plan.has_mechanism()) {
      real_rows[HANNAN_CONTEXT] = context.size();
      integer_rows[HANNAN_CONTEXT_LEVEL] = context.count() > 0 ? 1 : 0;
    }
    if (plan.has_mechanism()) {
      real_rows[HANNAN_NEXT_CONTEXT] = context.size();
      real_rows[HANNAN_PAYOFF] = 1;
      real_rows[HANNAN_VECTOR] = plan.requests_vectors() ? set.size : 0;
      real_rows[HANNAN_GAIN] = capabilities.searched_gains ? 1 : 0;
      real_rows[HANNAN_REGRET] = capabilities.searched_regret ? 1 : 0;
    }
    for (int name = 0; name < kArrayCount; ++name) {
      const bool is_optional =
          name == HANNAN_REPORT || name == HANNAN_GAIN || name == HANNAN_REGRET;
      reals_[name].Append(real_rows[name] * plan.lane_count(i), is_optional ? NAN : 0);
      integers_[name].Append(integer_rows[name] * plan.lane_count(i), 0);
    }
  }
}

}  // namespace hannan
