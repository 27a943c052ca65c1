#pragma once

#include "support/sample.hpp"

namespace test {

/// Makes every call that computes, and returns all of their results, end to end.
Doubles tour(const Sample& sample, const gramian::Options& options = {});

/// The part of that which starts from a fit.
Doubles tour(const gramian::Fit& fit, const Sample& sample,
             const gramian::Execution& execution = {});

}  // namespace test
