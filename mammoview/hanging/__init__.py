"""Which image is where, at what scale and window, and the pixels for a viewport."""
