#include "support/routes.hpp"
#include "support/tour.hpp"

using namespace gramian;
using namespace test;

namespace {

/// It has an aliased column, and a row whose leverage is 1.
Sample awkward_sample() {
  Sample sample = mixed_sample(80);
  sample.design.inputs[mixed::g].levels = 5;
  sample.columns[mixed::g][20] = 4;
  return sample;
}

/// Calls restore(state) with each list absent, short and long, and with a stranger among them.
void check_sizes(const State& good, const std::function<void(const State&)>& restore) {
  restore(good);
  for (const auto& entry : good) {
    const Context context(entry.first);
    State bad = good;
    bad[entry.first].push_back(0);
    CHECK_THROWS(DataError, "damaged", restore(bad));
    bad[entry.first].resize(entry.second.size() - 1);
    CHECK_THROWS(DataError, "damaged", restore(bad));
    // Version 1 of the format lacks these.
    if (entry.first == "lags" || entry.first == "negative_eigenvalues") continue;
    bad.erase(entry.first);
    CHECK_THROWS(DataError, "damaged", restore(bad));
  }
  State bad = good;
  bad["stranger"] = {1};
  CHECK_THROWS(DataError, "stranger", restore(bad));
}

}  // namespace

TEST(states_come_back_to_the_bit) {
  const Sample sample = awkward_sample();
  on_each_isa([&] {
    const Fit fit = sample.fit();
    CHECK(fit.structure().aliases.size() == 1);
    const Fit restored = restore_fit(sample.design, state_of(fit));
    CHECK(same_bits(state_of(restored), state_of(fit)));
    CHECK(same_bits(tour(restored, sample), tour(fit, sample)));

    const Summary summary = restore_summary(sample.design, state_of(fit.summary()));
    CHECK(same_bits(state_of(solve(summary)[0]), state_of(fit)));

    const RobustCovariance robust = robust_covariance(fit, sample.table(), {});
    CHECK(robust.unit_leverage_rows == 1);
    const RobustCovariance again = restore_covariance(restored, state_of(robust));
    Doubles before(80), after(80);
    predict(fit, sample.table(), {{}, before, &robust});
    predict(restored, sample.table(), {{}, after, &again});
    CHECK(same_bits(before, after) && same_bits(robust.matrix, again.matrix));
  });
}

TEST(lists_of_the_wrong_size_are_refused) {
  const Sample sample = awkward_sample();
  const Fit fit = sample.fit();
  check_sizes(state_of(fit), [&](const State& s) { restore_fit(sample.design, s); });
  check_sizes(state_of(fit.summary()), [&](const State& s) { restore_summary(sample.design, s); });
  check_sizes(state_of(robust_covariance(fit, sample.table(), {})),
              [&](const State& s) { restore_covariance(fit, s); });
  CHECK_THROWS(DataError, "damaged", restore_fit(Design::of_columns(5), state_of(fit)));
}

TEST(impossible_counts_and_scales_are_refused) {
  const Sample sample = awkward_sample();
  const State good = state_of(sample.fit());
  for (const char* name : {"rows", "observations", "level_used", "checksum", "method", "threads",
                           "scales", "weight_scale", "kept", "depends_on", "isa", "response"}) {
    for (const double value : {-1.0, 0.3, 1e300, infinity, missing}) {
      const Context context(name, "=", value);
      State bad = good;
      bad.at(name).back() = value;
      CHECK_THROWS(DataError, name, restore_fit(sample.design, bad));
    }
  }
}

// Not all damage can be seen, but none may take a later call outside its memory.
TEST(damage_that_passes_is_harmless) {
  const Sample sample = awkward_sample();
  const State good = state_of(sample.fit());
  int passed = 0;
  for (const auto& entry : good) {
    for (const std::size_t place :
         {std::size_t{0}, entry.second.size() / 2, entry.second.size() - 1}) {
      for (const double value : {0.0, 1.0, -1.0, 0x1p-1074, 0x1p1023, missing}) {
        const Context context(entry.first, place, "=", value);
        State bad = good;
        bad[entry.first][place] = value;
        try {
          const Fit fit = restore_fit(sample.design, bad);
          ++passed;
          tour(fit, sample);
          solve(fit.summary().merged_with(sample.fit().summary()));
        } catch (const DataError&) {
        } catch (const std::invalid_argument&) {
        }
      }
    }
  }
  CHECK(passed > 0);
}
