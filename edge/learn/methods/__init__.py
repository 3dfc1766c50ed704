"""Training for `flow`, `dynamics` and `words`. `corners` uses the appearance network, trained elsewhere."""
