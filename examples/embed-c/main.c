// Fits crop yield to rain and fertiliser, cross-validates the fit, and predicts a new field.

#include <gramian/gramian.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 12, predictors = 2, coefficients = 3, fold_count = 3 };

// Made-up data: rain, fertiliser, yield.
static const double fields[rows * 3] = {
    410, 80, 5.1, 520, 60,  5.4, 380, 120, 5.6, 610, 100, 6.9,  //
    450, 40, 4.3, 570, 140, 7.3, 490, 90,  5.9, 350, 50,  3.9,  //
    640, 70, 6.4, 430, 150, 6.5, 550, 110, 6.6, 470, 130, 6.4,
};

static void check(gramian_status status) {
  if (status == GRAMIAN_OK) return;
  fprintf(stderr, "gramian %s: %s\n", gramian_version(), gramian_error_message());
  exit(EXIT_FAILURE);
}

int main(void) {
  gramian_data* data;
  check(gramian_data_create(rows, &data));
  check(gramian_data_add_matrix(data, fields, GRAMIAN_FLOAT64, predictors, 3, 1));
  check(gramian_data_set(data, GRAMIAN_RESPONSE, fields + 2, GRAMIAN_FLOAT64, 3));

  const gramian_options options = {.execution = {.threads = 1}};
  gramian_fit* fit;
  check(gramian_fit_create(data, &options, &fit));

  const char* names[coefficients] = {"(intercept)", "rain", "fertiliser"};
  double estimates[coefficients], errors[coefficients];
  gramian_statistics statistics;
  check(gramian_fit_estimates(fit, estimates, errors, NULL, coefficients));
  check(gramian_fit_statistics(fit, &statistics));
  printf("%-12s %10s %10s\n", "", "estimate", "se");
  for (int j = 0; j < coefficients; ++j) {
    printf("%-12s %10.6f %10.6f\n", names[j], estimates[j], errors[j]);
  }
  printf("R-squared %.4f, sigma %.4f\n", statistics.r2, statistics.sigma);

  int32_t folds[rows];
  gramian_score scores[fold_count];
  check(gramian_shuffled_folds(fold_count, 1, &options.execution, folds, rows));
  check(gramian_cross_validate(fit, data, NULL, folds, fold_count, scores, NULL, 0));
  printf("3-fold RMSE %.4f %.4f %.4f\n", scores[0].rmse, scores[1].rmse, scores[2].rmse);

  const double new_field[predictors] = {500, 100};
  double yield, error;
  gramian_data* new_data;
  check(gramian_data_create(1, &new_data));
  check(gramian_data_add_matrix(new_data, new_field, GRAMIAN_FLOAT64, predictors, predictors, 1));
  check(gramian_predict(fit, new_data, NULL, &yield, &error, 1));
  printf("new field %.4f, se %.4f\n", yield, error);

  gramian_data_destroy(new_data);
  gramian_fit_destroy(fit);
  gramian_data_destroy(data);
  return EXIT_SUCCESS;
}
