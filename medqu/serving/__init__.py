"""The demo page, the HTTP routes and the models behind them."""
