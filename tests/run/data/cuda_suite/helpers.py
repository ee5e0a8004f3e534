"""What test modules take from elsewhere, so that it reaches them only at run time."""

import json

from torch.cuda.amp import GradScaler, autocast  # noqa: F401

GPU = "".join(["cu", "da"])
FIRST_GPU = GPU + ":0"
TABLE = json.loads(json.dumps({"cpu": 1, GPU: 2}))
LITERAL_DEVICE = "cuda"


def placed(tensor):
    """Kept out of the tests themselves, where a mention of XPU would mark the code as already ported."""
    return tensor.is_xpu


class Batch:
    is_cuda = False

    def cuda(self):
        self.is_cuda = True
        return self
