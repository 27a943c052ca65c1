"""`lm` and `lm_fit`. They are apart so that a fit of arrays imports no formula code."""
