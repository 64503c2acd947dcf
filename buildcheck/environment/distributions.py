"""Installed distributions, read from their metadata. Nothing is imported."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from buildcheck.core import paths
from buildcheck.machine.base import Machine


@dataclass(frozen=True)
class Distribution:
    name: str
    version: str
    # The folder that it is installed in, and its .dist-info folder or conda-meta file.
    site: str = ""
    metadata_path: str = ""
    requires: tuple[str, ...] = ()
    # pip, uv, conda and so on; empty for a wheel that is not installed.
    installer: str = ""
    # Where a conda package came from.
    channel: str = ""
    # Installed from a folder or a URL rather than an index.
    is_local: bool = False

    @property
    def key(self) -> str:
        return canonical_name(self.name)

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}"


def canonical_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def installed_distributions(machine: Machine, sites: Iterable[str]) -> list[Distribution]:
    """In the order of `sites`, so the first of a name is the one that Python finds."""
    return [
        _read_distribution(machine, site, entry.name)
        for site in sites
        for entry in machine.entries(site)
        if entry.is_folder and entry.name.lower().endswith(".dist-info")
    ]


def find_distribution(machine: Machine, sites: Iterable[str], name: str) -> Distribution | None:
    for site in sites:
        for folder in map(paths.name, machine.glob(site, "*.dist-info")):
            if canonical_name(folder.partition("-")[0]) == canonical_name(name):
                return _read_distribution(machine, site, folder)
    return None


def _read_distribution(machine: Machine, site: str, folder_name: str) -> Distribution:
    folder = paths.join(site, folder_name)
    headers = (machine.read_text(paths.join(folder, "METADATA"), 1 << 20) or "").partition("\n\n")[0]
    fields: dict[str, list[str]] = {}
    for line in headers.splitlines():
        name, _, value = line.partition(":")
        fields.setdefault(name.lower(), []).append(value.strip())
    name, _, version = folder_name[: -len(".dist-info")].partition("-")
    installer = (machine.read_text(paths.join(folder, "INSTALLER"), 100) or "").strip().lower()
    return Distribution(
        name=fields.get("name", [name])[0],
        version=fields.get("version", [version])[0],
        site=site,
        metadata_path=folder,
        requires=tuple(fields.get("requires-dist", ())),
        installer=installer,
        is_local=installer != "conda"
        and '"dir_info"' in (machine.read_text(paths.join(folder, "direct_url.json")) or ""),
    )


def recorded_files(machine: Machine, distribution: Distribution) -> list[str]:
    """The files that a distribution installed, relative to its site, with forward slashes."""
    if distribution.metadata_path.endswith(".json"):
        files = _conda_record(machine, distribution.metadata_path).get("files")
        return [str(file).replace("\\", "/") for file in files] if isinstance(files, list) else []
    record = machine.read_text(paths.join(distribution.metadata_path, "RECORD")) or ""
    try:
        return [row[0].replace("\\", "/") for row in csv.reader(record.splitlines()) if row]
    except csv.Error:
        return []


def conda_packages(machine: Machine, prefix: str, name: str = "*") -> list[Distribution]:
    """The packages of a conda environment, or those whose name matches a pattern."""
    packages = []
    for path in machine.glob(paths.join(prefix, "conda-meta"), f"{name}-*-*.json"):
        record = _conda_record(machine, path)
        if "name" in record and ("*" in name or record["name"] == name):
            # A channel is recorded by name or as a URL that ends in name/platform.
            channel = re.sub(r"/(win-\w+|noarch)/?$", "", str(record.get("channel") or "")).rpartition("/")[2]
            version = str(record.get("version", ""))
            packages.append(Distribution(str(record["name"]), version, prefix, path, (), "conda", channel))
    return packages


def _conda_record(machine: Machine, path: str) -> dict[str, object]:
    try:
        record = json.loads(machine.read_text(path) or "")
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}
