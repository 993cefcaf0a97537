"""`distill`: a teacher labels raw text, and a student learns from that and from the gold."""
