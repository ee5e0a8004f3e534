from importlib import metadata

import pytest

from xpuify.errors import XpuifyError
from xpuify.translate import cublas


def test_headers_of_another_release_than_torchs_onemkl_are_refused(monkeypatch):
    monkeypatch.setattr(metadata, "version", {"onemkl-sycl-blas": "2026.0.0", "onemkl-sycl-include": "2026.2.0"}.get)
    with pytest.raises(XpuifyError, match=r"pip install onemkl-sycl-include==2026\.0\.0"):
        cublas.link_flags()
