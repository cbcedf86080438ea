"""Figure 6: RBF networks on Ripley's two classes, their boundaries and their ROC front."""

import numpy as np
import pyarrow.csv
from paper import arguments, connect, save
from plotly.subplots import make_subplots

options = arguments(__doc__, generations=5_000, data_sets=["ripley"])
train, test = (options.data / f"{options.names[0]}.{part}.csv" for part in ("train", "test"))
table = pyarrow.csv.read_csv(train)
first, second, labels = (column.to_numpy() for column in table.columns)
across, up = (np.linspace(values.min(), values.max(), 150) for values in (first, second))
grid = dict(zip(table.column_names[:2], map(np.ravel, np.meshgrid(across, up)), strict=True))
figure = make_subplots(1, 2, subplot_titles=["(a) decision boundaries", "(b) ROC front"])

with connect() as client:
    family = {"name": "rbf", "hidden": 10}
    job = client.submit(train, "class", family, search=options.search, test_dataset=test).wait()
    for split, symbol in [("search", "circle"), ("test", "x")]:
        false_positives, misses = job.front(split).values.T
        points = {"mode": "markers", "marker_symbol": symbol, "name": f"{split} rows"}
        figure.add_scatter(x=false_positives, y=1 - misses, **points, row=1, col=2)

    front, points = job.front(), client.upload(grid)
    along = front["member"][np.argsort(front.values[:, 0])]
    for member in along[np.linspace(0, len(front) - 1, 8).astype(int)]:
        is_positive = job.select(member=member).predict(points) == job.result.classes[1]
        figure.add_contour(
            x=across,
            y=up,
            z=is_positive.reshape(len(up), len(across)).astype(int),
            contours={"start": 0.5, "end": 0.5, "coloring": "none"},
            line_color="grey",
            showlegend=False,
        )

for label, symbol in zip(job.result.classes, ["circle-open", "cross"], strict=True):
    rows = labels == label
    points = {"mode": "markers", "marker_symbol": symbol, "name": f"class {label}"}
    figure.add_scatter(x=first[rows], y=second[rows], **points)
figure.update_xaxes(title="false positive rate", range=[-0.02, 1], col=2)
figure.update_yaxes(title="true positive rate", range=[0, 1.02], col=2)
save(figure, 6, "Two-class ROC optimisation", options)
