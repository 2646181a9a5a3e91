"""Emotion from embeddings: a head for each encoder, and their ensemble."""
