"""Music from an emotion: notes as tensors, the model, its training and sampling."""
