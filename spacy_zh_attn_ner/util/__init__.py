"""What every folder may use: errors, array types, batching and the settings of numba."""
