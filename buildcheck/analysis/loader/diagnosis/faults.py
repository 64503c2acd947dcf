"""Moved."""

from buildcheck.analysis.loader.inspection import fault_findings as fault_findings
