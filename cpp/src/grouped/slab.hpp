// Rows of the model matrix in the order of their groups, a stretch at a time.
#pragma once

#include <memory>

#include "gramian/panels.hpp"
#include "parallel/team.hpp"
#include "solve/factorization.hpp"

namespace gramian::detail {

/// A stretch of positions.
struct Positions {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
  bool holds(Index position) const {
    return std::uint64_t(position - begin) < std::uint64_t(size());
  }
};

/// Throws if the fit is not one that a panel can start from.
RecordShape record_shape(const Factorization& pooled);

/// How many rows the source is to have. Only an external one may have fewer than were pooled.
Index rows_in(const Source& source, Groups groups, const Fit& pooled);

/// Throws std::invalid_argument if the codes do not suit the rows.
void check_groups(Groups groups, Index rows);

/// Each row's position once the rows are sorted by group, stably.
class Ordering {
 public:
  Ordering(Groups groups, Index rows);

  Index rows() const { return rows_; }
  Index groups() const { return std::ssize(starts_) - 1; }
  Positions operator[](Index group) const { return {starts_[group], starts_[group + 1]}; }
  bool keeps_order() const { return positions_.empty(); }

  /// Negative for a row in no group.
  Index position(Index row) const { return keeps_order() ? row : positions_[row]; }

 private:
  Index rows_;
  Buffer<Index> starts_, positions_;
};

/// What a record holds besides what a fit needs.
struct RecordExtras {
  bool row_number = false;
};

class Slab {
 public:
  Slab(Team& team, const Factorization& pooled, const Source& source, const Ordering& ordering,
       RecordExtras extras = {});

  /// How far past a record it is safe to point, so as to fetch ahead.
  static constexpr Index records_ahead = 8;

  const RecordShape& shape() const { return shape_; }
  Index width() const { return width_; }

  /// The place of the row number, if there is one.
  Index first_extra() const { return first_extra_; }

  /// How many rows to load at once.
  Index capacity() const { return capacity_; }

  /// Reads the source for these rows, and for some `earlier` ones that start and end no later.
  void load(Positions rows, Positions earlier = {});

  const double* operator[](Index position) const { return records_.get() + place(position); }

  /// The record of a row that is left out.
  const double* blank() const { return blank_.data(); }

 private:
  class Copier;

  struct Release {
    std::size_t bytes;
    void operator()(double* memory) const { free_aligned(memory, bytes); }
  };

  Index place(Index position) const {
    const bool is_earlier = position < rows_.begin;
    return (position - (is_earlier ? earlier_.begin : rows_.begin - earlier_.size())) * width_;
  }

  Team& team_;
  const Factorization& pooled_;
  const Source& source_;
  const Ordering& ordering_;
  RecordExtras extras_;
  RecordShape shape_;
  Index first_extra_, width_, capacity_;
  std::vector<double> blank_;
  Positions rows_, earlier_;
  std::unique_ptr<double, Release> records_{nullptr, Release{0}};
};

}  // namespace gramian::detail
