#include "solve/rank_rule.hpp"

#include <map>

namespace gramian::detail {
namespace {

// A column is part of a relation if it makes up this much of it. Chance gives any other under 1e-6.
constexpr double least_involvement = 1e-4;

}  // namespace

RankRule::RankRule(const Moments& moments, const ColumnMap& map, std::span<const Digits> digits)
    : moments_(moments), map_(map), digits_(digits) {
  for (int input = 0; input < std::ssize(moments.tally.precision); ++input) {
    has_coarse_inputs_ |= narrowing(input) > 0;
  }
  for (const Digits& own : digits) {
    has_coarse_inputs_ |= roundings_.emplace_back(own.rounding()).relative > 0;
  }
  const Design& design = moments.layout->design;
  for (std::size_t input = 0; !digits.empty() && input < design.inputs.size(); ++input) {
    // A computed column shows all its digits, but is no finer than what it was computed from.
    if (digits[input].is_open()) continue;
    for (const int source : design.inputs[input].computed_from) {
      const Digits& origin = digits[place_of_source(design, source)];
      if (origin.variation() == 0) continue;
      // The function's slope is taken as the ratio of the two columns' ranges.
      const double inherited =
          origin.rounding().relative / origin.variation() * digits[input].variation();
      roundings_[input].relative = std::max(roundings_[input].relative, inherited);
    }
  }
}

std::span<const int> RankRule::inputs_of(Index j) const {
  const Layout& layout = *moments_.layout;
  return layout.products[layout.packed_column(map_.lead(j))];
}

std::span<const int> RankRule::sources_of(const int& input) const {
  const std::vector<int>& sources = moments_.layout->design.inputs[input].computed_from;
  return sources.empty() ? std::span(&input, 1) : std::span(sources);
}

double RankRule::narrowing(int input) const {
  const Precision precision = moments_.tally.precision[input];
  if (precision != Precision::float32)
    return precision == Precision::float16 ? float16_rounding : 0;
  return !digits_.empty() && digits_[input].spares_float32_digits() ? 0 : float32_rounding;
}

double RankRule::storage_share(Index j) const {
  double share = moments_.layout->design.intercept && j == 0 ? 0 : float64_rounding;
  if (!has_coarse_inputs_) return share;
  for (const int input : inputs_of(j)) share += narrowing(input);
  return share;
}

bool RankRule::is_plain(Index j) const {
  return inputs_of(j).size() == 1 && map_.lead(j) < moments_.layout->dense;
}

Rounding RankRule::most_rounding(Index j) const {
  Rounding most;
  if (roundings_.empty()) return most;
  for (const int input : inputs_of(j)) {
    most.relative += roundings_[input].relative;
    if (is_plain(j)) most.absolute = roundings_[input].absolute;
  }
  return most;
}

double RankRule::revised(double stored, double left, std::span<const Contribution> relation) const {
  const double norm = relation.back().size;
  const auto is_involved = [&](const Contribution& part) {
    return part.size > least_involvement * norm;
  };
  // Rounding x moves x, x^2 and x:z together, and so explains nothing that lies between them.
  struct Users {
    Index first;
    bool are_several;
  };
  std::map<int, Users> users;
  for (const Contribution& part : relation) {
    if (!is_involved(part)) continue;
    for (const int& input : inputs_of(part.column)) {
      for (const int source : sources_of(input)) {
        Users& own = users.try_emplace(source, Users{part.column, false}).first->second;
        own.are_several |= own.first != part.column;
      }
    }
  }
  const auto is_shared = [&](int source) { return users.at(source).are_several; };
  const bool values_count = !roundings_.empty() && left < doubtful_share * norm;

  double explained = stored;
  for (const Contribution& part : relation) {
    if (!is_involved(part)) continue;
    for (const int& input : inputs_of(part.column)) {
      double share = narrowing(input);
      if (values_count) {
        const auto [relative, absolute] = roundings_[input];
        share = std::max({share, relative, is_plain(part.column) ? absolute / part.typical : 0});
      }
      if (std::ranges::any_of(sources_of(input), is_shared)) share = 0;
      explained += part.size * (share - narrowing(input));
    }
  }
  return explained;
}

}  // namespace gramian::detail
