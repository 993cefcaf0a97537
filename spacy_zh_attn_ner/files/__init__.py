"""What every reader and writer shares: decoding, lines, JSON rows, tables and atomic output."""
