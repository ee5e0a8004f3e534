"""The work of model.py in plain PyTorch: the reference for its results and for its time."""

import model

with model.plain_pytorch():
    model.main()
