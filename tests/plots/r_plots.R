# Records what R's plot.lm draws. From the repository's root: Rscript tests/plots/r_plots.R

drawn <- function(fit) {
  panels <- list()
  labels <- list()
  spies <- new.env(parent = asNamespace("stats"))
  spies$text <- function(x, y, text, ...) {
    labels[[length(labels) + 1]] <<- list(x = x, y = y, text = text)
  }
  spies$strheight <- function(...) 0
  spies$qqnorm <- function(y, ...) {
    points <- qqnorm(y, ...)
    panels[[length(panels) + 1]] <<- list(x = sort(points$x), y = sort(points$y))
    points
  }
  panel <- function(x, y, ...) {
    known <- is.finite(x) & is.finite(y)
    x <- c(x[known])
    y <- c(y[known])
    # Values that differ only by rounding are ties to a reader, and must be so to lowess.
    smooth <- lowess(signif(x, 12), y)
    panels[[length(panels) + 1]] <<- list(x = x, y = y, smooth = smooth$y)
  }
  draw <- stats:::plot.lm
  environment(draw) <- spies
  pdf(NULL)
  suppressWarnings(draw(fit, panel = panel))
  dev.off()
  list(panels = panels, labels = labels)
}

cars <- transform(mtcars, double = 2 * wt, w = replace(cyl, 3, 0), bora = carb == 8)
fits <- list(
  "plain" = lm(mpg ~ wt + hp, cars),
  "weighted, aliased" = lm(mpg ~ wt + double + factor(am), cars, weights = w),
  "no intercept" = lm(mpg ~ 0 + wt + qsec, cars),
  "leverage 1" = lm(mpg ~ wt + disp + bora, cars),
  "missing" = lm(Ozone ~ Solar.R + Wind, airquality),
  "balanced" = lm(breaks ~ wool * tension, warpbreaks),
  "eight rows" = lm(mpg ~ qsec, cars[1:8, ])
)
records <- vapply(names(fits), function(name) {
  jsonlite::toJSON(c(list(name = jsonlite::unbox(name)), drawn(fits[[name]])), digits = I(12))
}, "")
writeLines(records, "tests/plots/r_plots.jsonl")
