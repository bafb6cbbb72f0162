"""Cross-validate both papers' features in scikit-learn: python paper_features.py FOLDER"""

import sys
from pathlib import Path

from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from edge_iris.research.folder import read_folder
from edge_iris.research.transformers import AziziFeatures, KadimFeatures

samples = read_folder(Path(sys.argv[1])).samples
images, eyes = [sample.path for sample in samples], [sample.eye for sample in samples]

for features in (KadimFeatures(levels=8), AziziFeatures(length=56)):
    model = make_pipeline(features, MinMaxScaler(), KNeighborsClassifier(1))
    print(f"{features}: {cross_val_score(model, images, eyes, cv=3).mean():.0%} recognised")
