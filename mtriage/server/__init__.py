"""The review and capture pages, and the HTTP API behind them."""
