"""What ships the libraries that packages load by hand, and how to get each."""

import pytest

from buildcheck.analysis.fixes.dll_owners import install_library
from buildcheck.environment.interpreter import Interpreter
from buildcheck.knowledge.dll_owners import owner_of


@pytest.mark.parametrize(
    ("dll", "words"),
    [
        ("libgobject-2.0-0.dll", "pacman -Sy --noconfirm mingw-w64-ucrt-x86_64-pango"),
        ("libcairo-2.dll", "mingw-w64-ucrt-x86_64-cairo"),
        ("msys-magic-1.dll", "pip install python-magic-bin"),
        ("libvlc.dll", "VideoLAN.VLC"),
        ("avutil-58.dll", "Gyan.FFmpeg.Shared --version 6.1.1"),
        ("avcodec-61.dll", "Gyan.FFmpeg.Shared --version 7.1.1"),
        ("cudss64_1.dll", "pip install nvidia-cudss-cu12"),
    ],
)
def test_library_has_a_command_that_installs_it(dll, words):
    assert words in " ".join(install_library(owner_of(dll), None, "x64")[0].commands())


def test_conda_gets_its_own_package_first():
    python = Interpreter((3, 12), "x64", manager="conda")
    assert install_library(owner_of("avformat-58.dll"), python, "x64")[0].steps[0].install == ("ffmpeg=4",)


@pytest.mark.parametrize(
    ("dll", "wheel"),
    [
        ("nvperf_host.dll", "nvidia-cuda-cupti-cu12"),
        ("nvfatbin_120_0.dll", "nvidia-nvfatbin-cu12"),
        ("nvvm64_40_0.dll", "nvidia-cuda-nvcc-cu12"),
        ("nvvm70.dll", "nvidia-nvvm"),
        ("nppicc64_133_0.dll", "nvidia-npp"),
        ("cusparseLt_13.dll", "nvidia-cusparselt-cu13"),
        ("sanitizer-public.dll", "nvidia-cuda-sanitizer-api-cu12"),
    ],
)
def test_nvidias_dll_is_tied_to_its_wheel(dll, wheel):
    assert wheel in owner_of(dll).distributions
