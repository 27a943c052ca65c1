// What test_unloading loads: a C module that uses the library and its threads.

#include <stddef.h>

#include "gramian/gramian.h"

/// The mean of a million twos, after a failure has left a message with this thread.
double plugin_mean(void) {
  const double two = 2;
  double mean = 0;
  gramian_data* data;
  gramian_fit* fit;
  gramian_fit_create(NULL, NULL, &fit);
  gramian_data_create(1000000, &data);
  gramian_data_set(data, GRAMIAN_RESPONSE, &two, GRAMIAN_FLOAT64, 0);
  gramian_fit_create(data, NULL, &fit);
  gramian_fit_estimates(fit, &mean, NULL, NULL, 1);
  gramian_fit_destroy(fit);
  gramian_data_destroy(data);
  return mean;
}
