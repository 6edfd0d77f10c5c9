"""`medqu reproduce`: the experiments behind the tables and figures of the two papers."""
