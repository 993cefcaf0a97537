"""Prediction on a CPU, by compiled loops, for a network that starts with a BiLSTM."""
