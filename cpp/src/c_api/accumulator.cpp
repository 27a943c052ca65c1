#include "gramian/accumulator.hpp"

#include "c_api/boundary.hpp"
#include "c_api/fit.hpp"
#include "c_api/options.hpp"

using namespace gramian;
using namespace gramian::detail;

struct gramian_accumulator {
  Accumulator rows;
};

gramian_status gramian_accumulator_create(const gramian_data* like, const gramian_options* options,
                                          int64_t first_row, gramian_accumulator** accumulator) {
  return create(accumulator, "accumulator", [&] {
    Design design = required(like, "like").design(has_intercept(options));
    return gramian_accumulator{Accumulator(std::move(design), options_of(options), first_row)};
  });
}

void gramian_accumulator_destroy(gramian_accumulator* accumulator) { delete accumulator; }

gramian_status gramian_accumulator_update(gramian_accumulator* accumulator,
                                          const gramian_data* batch) {
  return guarded([&] {
    Accumulator& rows = required(accumulator, "accumulator").rows;
    rows.update(required(batch, "batch").table(rows.design(), Reading::everything));
  });
}

gramian_status gramian_accumulator_merge(gramian_accumulator* accumulator,
                                         const gramian_accumulator* other) {
  return guarded(
      [&] { required(accumulator, "accumulator").rows.merge(required(other, "other").rows); });
}

gramian_status gramian_accumulator_fit(const gramian_accumulator* accumulator, gramian_fit** fit) {
  return create(fit, "fit", [&] {
    const Accumulator& rows = required(accumulator, "accumulator").rows;
    return gramian_fit(rows.fit(), rows.options().execution);
  });
}
