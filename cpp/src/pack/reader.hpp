#pragma once

#include "gramian/data.hpp"
#include "numeric/matrix.hpp"

namespace gramian::detail {

/// Copies stretches of a batch's columns to their targets. This and kernels/load.hpp are the only
/// code that knows how the caller's data is laid out.
class Reader {
 public:
  /// `inputs[i]` goes to `targets[i]`, at most `capacity` rows at a time.
  Reader(const Kernels& kernels, SmallVector<int> inputs, SmallVector<Target> targets,
         Index capacity);

  /// Plans the reading of a batch, which must outlive the reads.
  void open(const Batch& batch);

  /// Masked cells become NaN.
  Digest read(Index begin, Index rows);

  /// The memory of rows [begin, begin + rows), in streaks of `streak_rows` doubles.
  Lookahead look_ahead(Index begin, Index rows, Index streak_rows);

  /// One value, as stored.
  double value(int input, Index row);

 private:
  /// Memory that holds some columns' rows, and little else.
  struct Stream {
    const char* data;
    Index stride;
  };

  void group_loads();
  void plan_fetches();
  void find_streams();

  /// Into one of two rows of scratch.
  double* read_plainly(const Values& values, Index begin, Index rows, Index slot);

  const Kernels& kernels_;
  SmallVector<int> inputs_;
  SmallVector<Target> targets_;
  const Batch* batch_ = nullptr;
  SmallVector<Load> loads_;
  SmallVector<std::size_t> masked_;
  SmallVector<Stream> streams_;
  bool has_streams_ = false;  ///< They are found when first needed.
  SmallVector<const char*> streaks_;
  Buffer<std::uint64_t> row_keys_;
  Matrix scratch_;
};

}  // namespace gramian::detail
