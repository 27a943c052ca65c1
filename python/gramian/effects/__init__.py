"""What a fit of `y ~ x | firm + year` says of its fixed effects."""

from gramian.effects.estimates import fixed_effects

__all__ = ["fixed_effects"]
