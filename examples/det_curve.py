"""From a folder of eyes to a DET curve: python det_curve.py FOLDER [PICTURE.png]

FOLDER holds PERSON/left/* and PERSON/right/*.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import det_curve

import edge_iris
from edge_iris.research.folder import read_folder
from edge_iris.research.pairs import distance_matrix

samples = read_folder(Path(sys.argv[1])).samples
picture = sys.argv[2] if len(sys.argv) > 2 else "det.png"

templates = edge_iris.read_templates(sample.path for sample in samples)
usable = [n for n, each in enumerate(templates) if isinstance(each, edge_iris.Template)]
print(f"{len(usable):,} of {len(samples):,} images are usable.")

# Each pair counts once. Two images of one eye are an owner's pair, and all others are strangers'.
one, other = np.triu_indices(len(usable), 1)
_, eyes = np.unique([samples[n].eye for n in usable], return_inverse=True)
is_owner = eyes[one] == eyes[other]
if is_owner.all() or not is_owner.any():
    sys.exit("A DET curve needs at least two eyes, and two usable images of one of them.")
distances = distance_matrix([templates[n] for n in usable])[one, other]
admitted, missed, _ = det_curve(is_owner, -distances)

limit = edge_iris.match(templates[usable[0]], templates[usable[1]]).threshold
print(
    f"At the threshold of {limit:.3f}, "
    f"{np.sum(distances[is_owner] > limit):,} of {is_owner.sum():,} owners' pairs are missed and "
    f"{np.sum(distances[~is_owner] <= limit):,} of {np.sum(~is_owner):,} strangers' pairs pass."
)

figure = Figure(layout="constrained")
axes = figure.subplots()
axes.step(admitted, missed, where="pre", marker="." if len(missed) < 50 else "", clip_on=False)
# Each axis is logarithmic down to one pair, and then goes on to zero.
axes.set_xscale("symlog", linthresh=10 ** np.floor(-np.log10(np.sum(~is_owner))))
axes.set_yscale("symlog", linthresh=10 ** np.floor(-np.log10(is_owner.sum())))
axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="False match rate", ylabel="False non-match rate")
axes.grid()
figure.savefig(picture, dpi=150)
print(f"The curve is in {picture}")
