"""Reads bundles of candidates, and writes tuning files."""

import json

import numpy as np

from support import vulkan
from support.tools import xlakit


def make_bundle(model, folder, *flags):
    bundle = folder / "candidates.bundle"
    xlakit("tune", model, *vulkan.TARGET, "--bundle", bundle, *flags)
    return bundle


def read_bundle(bundle):
    """Returns the kernels, each with all its `schedules`; and the programs."""
    with np.load(bundle) as arrays:
        listing, *programs = (array.tobytes() for array in arrays.values())
    return json.loads(listing)["kernels"], programs


def write_tuning(path, schedules, **fields):
    """`schedules` has one for each key."""
    kernels = {key: {"schedule": schedule} for key, schedule in schedules.items()}
    content = {"format": "xlakit-tuning", "version": 1, "kernels": kernels}
    path.write_text(json.dumps(content | fields))
    return path
