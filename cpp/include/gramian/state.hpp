// Summaries and fits as plain numbers, to store or to send. A state holds no rows and no pointers,
// is O(p^2), and comes back exact to the bit on any machine.
//
// Restoring needs the design that the state was made with. It checks every size and index, and
// throws DataError for a state that is damaged or belongs to another design.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "gramian/robust.hpp"

namespace gramian {

using State = std::map<std::string, std::vector<double>>;

State state_of(const Summary& summary);
State state_of(const Fit& fit);
State state_of(const RobustCovariance& covariance);

Summary restore_summary(const Design& design, const State& state);
Fit restore_fit(const Design& design, const State& state);

/// See RobustOptions for `with_matrix`.
RobustCovariance restore_covariance(const Fit& fit, const State& state, bool with_matrix = true);

}  // namespace gramian
