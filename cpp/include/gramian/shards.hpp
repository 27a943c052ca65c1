// Rows that lie on other machines, where they stay.
//
// Give the Source a Shards. A call on it is made as usual, but each pass whose result is a sum
// becomes a job: every machine sums its own shard, the sums merge as a tree, and only what is made
// of their total comes back. Fits, one-way and two-way clusters, HC0 to HC3, Newey-West in the
// rows' order and the scores of cross-validation all run so. Any other pass calls Source::read.
//
// A message is for the same build of the library on machines of one byte order. It is not checked
// as a State is, so take messages only from your own workers.
#pragma once

#include <span>
#include <string>

#include "gramian/data.hpp"
#include "gramian/options.hpp"

namespace gramian {

using Message = std::string;

class Shards {
 public:
  virtual ~Shards() = default;

  /// `finish_job` of every shard's `sum_shard`, of which consecutive ones may first go through
  /// `merge_sums`. If `in_order`, each shard must have its rows in the order that was fitted.
  virtual Message map_reduce(const Message& job, bool in_order) const = 0;
};

/// `shard` is an external source with the whole one's columns and keys. Its rows count from 0.
Message sum_shard(const Message& job, const Source& shard, const Execution& execution = {});

Message merge_sums(const Message& job, std::span<const Message> sums,
                   const Execution& execution = {});

Message finish_job(const Message& job, const Message& sums, const Execution& execution = {});

}  // namespace gramian
