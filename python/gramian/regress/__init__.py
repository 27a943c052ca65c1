"""`lm`, `lm_fit` and `Accumulator`. They are apart so that `lm_fit` imports no formula code."""
