"""What a fit of `y ~ x | firm + year` says of its fixed effects."""
