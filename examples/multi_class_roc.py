"""Figure 9 and Table 2: the ROC surfaces of three families, compared by G and δ."""

from itertools import permutations

import numpy as np
from paper import arguments, connect, print_table, save
from plotly.subplots import make_subplots

FAMILIES = ["knn", "knn_tricube", "mlr"]
options = arguments(__doc__, generations=5_000, data_sets=["image", "vehicle", "satimage"])
figure = make_subplots(
    len(options.names), 3, shared_xaxes="all", row_titles=options.names, column_titles=FAMILIES
)
tables = []

with connect() as client:
    for row, name in enumerate(options.names, start=1):
        data = options.data / f"{name}.train.csv"
        table = client.compare(data, "class", FAMILIES, search=options.search).wait().tables[0]
        tables.append(table)
        for column, entry in enumerate(table.entries, start=1):
            counts, edges = np.histogram(client.job(entry.jobs[0]).front()["distance"], bins=50)
            bars = {"x": (edges[:-1] + edges[1:]) / 2, "y": counts, "marker_color": "#0072b2"}
            figure.add_bar(**bars, marker_line_width=0, row=row, col=column)

figure.update_layout(showlegend=False, bargap=0)
save(figure, 9, "Signed distances from the random-allocation simplex", options)
rows = [
    [f"G({family})", *(f"{table.values[i].value:.3f}" for table in tables)]
    for i, family in enumerate(FAMILIES)
] + [
    [f"δ({FAMILIES[i]}, {FAMILIES[j]})", *(f"{table.delta[i][j].value:.3f}" for table in tables)]
    for i, j in permutations(range(len(FAMILIES)), 2)
]
print_table("Table 2. G and δ on the training rows", ["", *options.names], rows)
