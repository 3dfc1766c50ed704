"""The corpus, training and evaluation. The running service never imports this."""
