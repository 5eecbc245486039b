"""What every analysis shares. It needs no sampler, and draws no figures."""
