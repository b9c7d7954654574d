"""Where ZIP codes are. The coordinates come with the `zipcodes` package, from GeoNames, and nothing is fetched."""

from functools import cache

import numpy as np
import pandas as pd
import scipy
import zipcodes

EARTH_RADIUS = 3958.8  # Miles
AXES = ["x", "y", "z"]


def located(zips: pd.Series) -> pd.DataFrame:
    """Those that are known, as `place`, each a point on a sphere of radius 1."""
    regions = zips.astype("str").str.extract(r"^([0-9]{2})", expand=False).dropna().unique()
    known = pd.concat(map(_places_in, sorted(regions) or ["00"]), ignore_index=True)
    return known[known.place.isin(zips)]


def miles(one: str, other: str) -> str:
    """SQL for the great-circle distance between two rows of `located`."""
    chord = "sqrt(" + " + ".join(f"({one}.{axis} - {other}.{axis}) ** 2" for axis in AXES) + ")"
    return f"2 * {EARTH_RADIUS} * asin(least({chord} / 2, 1))"


def miles_to_nearest(starts: pd.DataFrame, ends: pd.DataFrame, places: pd.DataFrame, by: str) -> pd.Series:
    """From each start's `place` to the nearest among the ends that agree with it on `by`."""
    points = places.set_index("place")[AXES]
    ends = ends[ends.place.isin(points.index)]
    chords = pd.Series(2.0, starts.index)
    for group, members in starts.groupby(by):
        tree = scipy.spatial.KDTree(points.loc[ends.place[ends[by] == group]])
        chords[members.index] = tree.query(points.loc[members.place])[0]
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / 2, 1))


@cache
def _places_in(region: str) -> pd.DataFrame:
    """The codes that begin with these digits. Most files need a few regions, and the whole country is slow to load."""
    known = pd.DataFrame(zipcodes.similar_to(region), columns=["zip_code", "lat", "long"], dtype="str")
    latitude, longitude = (np.radians(pd.to_numeric(known[name], errors="coerce")) for name in ("lat", "long"))
    points = {
        "place": known.zip_code,
        "x": np.cos(latitude) * np.cos(longitude),
        "y": np.cos(latitude) * np.sin(longitude),
        "z": np.sin(latitude),
    }
    return pd.DataFrame(points)[latitude.fillna(0) != 0].dropna()  # Zero stands for an unknown position.
