# Records what emmeans and car compute for the effect plots.
# From the repository's root: Rscript tests/plots/r_effects.R

cars <- transform(mtcars, cyl = factor(cyl), gear = factor(gear))
fit <- lm(mpg ~ log(wt) * cyl + poly(hp, 2) + gear + offset(qsec / 10), cars, weights = carb)

means <- function(specs, at = list()) {
  # By default, emmeans would take the mean of the offset, and not the offset of the mean.
  grid <- emmeans::ref_grid(fit, at = at, data = cars, offset = mean(cars$qsec) / 10)
  found <- suppressMessages(summary(emmeans::emmeans(grid, specs, weights = "proportional")))
  with(found, cbind(emmean, lower.CL, upper.CL))
}

pdf(NULL)
plain <- lm(mpg ~ log(wt) * cyl + hp, cars, weights = carb)
record <- list(
  hp = means("hp", list(hp = c(52, 110, 335))),
  gear = means("gear"),
  added = lapply(car::avPlots(plain, ask = FALSE), unname)
)
writeLines(jsonlite::toJSON(record, digits = I(12)), "tests/plots/r_effects.json")
