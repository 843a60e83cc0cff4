"""With default settings, both estimators' codes of ordinary tables classify about as well as
the standardised features do. Any warning stops the run."""

import sys
import warnings

from measuring import Targets
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer import SparseDBN, SparseRBM

TABLES = {"Wine": load_wine, "Breast cancer": load_breast_cancer, "Digits": load_digits}


def accuracy(step, X, y):
    pipeline = make_pipeline(step, LogisticRegression(max_iter=2000))
    return cross_val_score(pipeline, X, y, cv=5, error_score="raise").mean()


def main():
    warnings.simplefilter("error")
    targets = Targets()
    for name, load in TABLES.items():
        table = load(return_X_y=True)
        baseline = accuracy(StandardScaler(), *table)
        targets.note(f"{name}, standardised", baseline)
        for estimator in SparseRBM, SparseDBN:
            score = accuracy(estimator(random_state=0), *table)
            targets.at_least(f"{name}, {estimator.__name__}", score, baseline - 0.05)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
