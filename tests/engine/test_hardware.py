import pytest
import torch

from omni_d2.config import hardware


@pytest.mark.parametrize(
    ("cpu_info", "expected"),
    [
        ("processor\t: 0\nflags\t\t: avx2 avx512f avx512_bf16\nbugs\t\t:\n", True),
        ("processor\t: 0\nflags\t\t: avx2 amx_bf16 amx_tile\n", True),
        ("processor\t: 0\nflags\t\t: avx2 avx512f avx512_vnni\n", False),
        ("processor\t: 0\nFeatures\t: fp asimd\n", False),
        (None, False),
    ],
)
def test_bfloat16_follows_the_cpus_flags(cpu_info, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_CPU_INFO", file := tmp_path / "cpuinfo")
    if cpu_info:
        file.write_text(cpu_info)
    assert hardware.has_native_bfloat16(torch.device("cpu")) == expected
