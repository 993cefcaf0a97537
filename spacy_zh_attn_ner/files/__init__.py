"""File handling for all readers and writers: decoding, lines, JSON rows, tables, atomic output."""
