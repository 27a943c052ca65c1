"""For fits whose own warnings, of aliased columns or a perfect fit, are beside the point."""

import warnings

import gramian as gm


def without_warnings():
    return warnings.catch_warnings(action="ignore", category=gm.GramianWarning)


def quietly(call, *arguments, **options):
    with without_warnings():
        return call(*arguments, **options)


def quiet_lm(formula, data, **options):
    return quietly(gm.lm, formula, data, **options)
