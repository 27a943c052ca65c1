# Fits each table in the folder that compare.py filled, and writes the answers beside it.
suppressMessages({library(jsonlite); library(sandwich)})
folder <- commandArgs(TRUE)[1]

for (path in list.files(folder, "[.]table$", full.names = TRUE)) {
  # As binary, so that R gets the very numbers that gramian does.
  described <- fromJSON(sub("table$", "columns", path))
  cells <- readBin(path, "double", file.size(path) / 8)
  cells[is.nan(cells)] <- NA
  d <- as.data.frame(matrix(cells, ncol = length(described$names), dimnames = list(NULL, described$names)))
  for (name in described$factors) d[[name]] <- factor(d[[name]])
  formula <- as.formula(described$formula)
  plain <- lm(formula, d)
  weighted <- lm(formula, d, weights = w)
  errors <- function(covariance) unname(sqrt(diag(covariance))[names(coef(plain))])
  answers <- suppressWarnings(list(
    names = names(coef(plain)), nobs = nobs(plain),
    plain = list(coef = unname(coef(plain)), classical = errors(vcov(plain))),
    weighted = list(
      coef = unname(coef(weighted)), classical = errors(vcov(weighted)),
      HC1 = errors(vcovHC(weighted, "HC1")), HC3 = errors(vcovHC(weighted, "HC3")),
      clustered = errors(vcovCL(weighted, d$cluster[complete.cases(d)], "HC1"))
    )
  ))
  write_json(answers, sub("table$", "answers", path), digits = I(17), na = "null")
}
