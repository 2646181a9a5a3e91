"""Emotion over time: the Kernel Bayes' Filter and its baselines."""
