#include <utility>

#include "support/check.hpp"
#include "support/sample.hpp"

using namespace gramian;
using namespace test;

namespace {

template <class T>
Fingerprint of(const T* values, Index rows) {
  const Chunk chunk{Column::of(values), rows};
  return Fingerprint::of({&chunk, 1});
}

}  // namespace

TEST(a_fingerprint_depends_on_neither_cuts_nor_types) {
  const std::vector<std::int32_t> integers = random_codes(40'001, 1000);
  const Doubles doubles(integers.begin(), integers.end());
  for (const Index cut : {0, 1, 7, 20'002}) {
    CHECK(of(doubles.data(), cut).followed_by(of(integers.data() + cut, 40'001 - cut)) ==
          of(doubles.data(), 40'001));
  }
}

TEST(a_fingerprint_shows_a_swap_and_two_changes_of_sign) {
  const Doubles values{1, 2, 3, 4, 5, missing};
  for (const Doubles& other : {Doubles{5, 2, 3, 4, 1, missing}, {-1, -2, 3, 4, 5, missing}}) {
    CHECK(of(other.data(), 6) != of(values.data(), 6));
  }
  const Doubles other_nan{1, 2, 3, 4, 5, -missing};
  CHECK(of(other_nan.data(), 6) == of(values.data(), 6));
}
