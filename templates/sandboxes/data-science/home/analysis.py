"""Fits a classifier to Fisher's iris measurements, and plots them."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

iris = load_iris(as_frame=True)
flowers = iris.data.assign(species=iris.target_names[iris.target])
print(flowers.groupby("species").mean().round(2))

scores = cross_val_score(LogisticRegression(max_iter=500), iris.data, iris.target)
print(f"\nAccuracy over {len(scores)} folds: {scores.mean():.0%}")

x, y = "petal length (cm)", "petal width (cm)"
figure, axes = plt.subplots()
for species, group in flowers.groupby("species"):
    axes.scatter(group[x], group[y], label=species)
axes.set(xlabel=x, ylabel=y)
axes.legend()
figure.savefig("iris.png")
print("Wrote iris.png")
