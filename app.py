"""The entry point on Hugging Face Spaces."""

import os

if __name__ == "__main__":
    from emo import Studio

    gpu = None
    if os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true"):
        import spaces  # before anything touches CUDA

        gpu = spaces.GPU

    from emo.ui.server import serve

    serve(Studio(), host="0.0.0.0" if os.environ.get("SPACE_ID") else None, gpu=gpu)
