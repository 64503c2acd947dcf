"""Kept until for_toolchain.py is gone."""

from buildcheck.rules.cuda.cuda_msvc_unsupported import unsuited_pair as unsuited_pair
