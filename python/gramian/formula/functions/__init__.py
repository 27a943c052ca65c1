"""The functions that a formula may call. `registry` lists them all."""
