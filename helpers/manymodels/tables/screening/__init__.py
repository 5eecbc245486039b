"""The checks that data pass before any analysis. `screen.py` joins them."""
