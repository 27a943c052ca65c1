"""Questions of a fit: contrasts, adjusted means and average slopes."""
