// A job is a pass whose result is a sum over the rows, so that it can run wherever they are.
//
//   struct Job {
//     static constexpr std::string_view name;  // Each job is also listed in shards/workers.cpp.
//     auto fields();                           // All that it needs besides the rows.
//     Sums sum(Team&, const Source&) const;
//     void merge(Sums&, Sums later) const;
//     Result finish(Team&, Sums) const;        // Optional: what is wanted of the total.
//     static constexpr bool in_order;          // Optional: whether the rows' order matters.
//   };
#pragma once

#include "gramian/version.h"
#include "pack/message.hpp"
#include "parallel/team.hpp"

namespace gramian::detail {

/// A message from another version could be misread.
constexpr int message_version =
    (GRAMIAN_VERSION_MAJOR * 1000 + GRAMIAN_VERSION_MINOR) * 1000 + GRAMIAN_VERSION_PATCH;

/// The same rows, for work that may have them in any order.
class InAnyOrder final : public Source {
 public:
  explicit InAnyOrder(const Source& rows) : rows_(rows) {}

  void read(const Visitor& visit) const override { rows_.read_in_any_order(visit); }
  std::vector<std::int64_t> key_counts() const override { return rows_.key_counts(); }
  bool is_external() const override { return rows_.is_external(); }

 private:
  const Source& rows_;
};

template <class Job>
auto sum_of(Team& team, const Source& source, const Job& job) {
  if constexpr (requires { Job::in_order; }) {
    return job.sum(team, source);
  } else {
    return job.sum(team, InAnyOrder(source));
  }
}

template <class Job, class Sums>
auto result_of(Team& team, const Job& job, Sums sums) {
  if constexpr (requires { &Job::finish; }) {
    return job.finish(team, std::move(sums));
  } else {
    return sums;
  }
}

template <class Job>
auto run_job(Team& team, const Source& source, const Job& job) {
  const Shards* shards = source.shards();
  if (!shards) return result_of(team, job, sum_of(team, source, job));
  const Message request = Courier()(message_version, std::string(Job::name), job).take();
  const Message answer = shards->map_reduce(request, requires { Job::in_order; });
  decltype(result_of(team, job, sum_of(team, source, job))) result;
  Courier{answer}(result);
  return result;
}

}  // namespace gramian::detail
