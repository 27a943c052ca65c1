#include <bit>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

/// For each subset of the terms, as bits, the RSS over that of the empty one.
Reals unexplained_shares(const Sample& whole) {
  const std::vector<Term>& terms = whole.design.terms;
  Reals shares;
  for (unsigned subset = 0; subset < 1u << terms.size(); ++subset) {
    Sample part = whole;
    part.design.terms.clear();
    for (std::size_t t = 0; t < terms.size(); ++t) {
      if (subset >> t & 1) part.design.terms.push_back(terms[t]);
    }
    shares.push_back(Reference(part).rss);
  }
  for (const Real total = shares[0]; Real& share : shares) share /= total;
  return shares;
}

}  // namespace

TEST(every_stepwise_move_agrees_with_a_refit) {
  const Sample sample = mixed_sample(200);
  const Reals expected = unexplained_shares(sample);
  const std::vector<int> terms{0, 1, 2, 3};
  on_each_isa([&] {
    Submodel model(sample.fit(), {});
    // A Gray code visits every subset by single toggles.
    for (unsigned step = 1; step < 16; ++step) {
      const unsigned subset = step ^ step >> 1;
      model.toggle(std::countr_zero(step));
      CHECK_CLOSE(model.outcome().unexplained, expected[subset], ten_digits);
      const std::vector<Outcome> next = model.neighbours(terms);
      for (const int t : terms)
        CHECK_CLOSE(next[t].unexplained, expected[subset ^ 1 << t], ten_digits);
    }
    CHECK_THROWS(std::invalid_argument, "no such term", model.toggle(4));
  });
}

TEST(best_subsets_agree_with_trying_them_all) {
  const Sample sample = numeric_sample(40, 9);
  const Reals shares = unexplained_shares(sample);
  Reals least(10, 1);
  for (unsigned subset = 0; subset < shares.size(); ++subset) {
    least[std::popcount(subset)] = std::min(least[std::popcount(subset)], shares[subset]);
  }
  on_each_isa([&] {
    Doubles found{1};
    for (const Subset& best : best_subsets(sample.fit(), {9}))
      found.push_back(best.outcome.unexplained);
    CHECK_CLOSE(found, least, ten_digits);
  });
  CHECK_THROWS(std::invalid_argument, "", best_subsets(sample.fit(), {INT32_MAX}));
}
