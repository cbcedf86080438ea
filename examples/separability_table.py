"""Table 1: the optimised M of k-nn and of networks, and how many models it takes."""

from paper import arguments, connect, print_table

NAMES = ["abalone", "image", "ionosphere", "vehicle", "satimage", "dna"]
options = arguments(__doc__, generations=5_000, data_sets=NAMES)


def row(client, name):
    data = client.upload(options.data / f"{name}.train.csv")
    problem = {"kind": "separability"}
    jobs = [
        client.submit(data, "class", family, problem=problem, search=options.search)
        for family in ("knn", "mlp")
    ]
    results = [job.wait().result for job in jobs]
    cells = [name, data.rows, len(results[0].features), len(results[0].classes)]
    for result in results:
        cells += [f"{result.scores['search']['M'].value:.3f}", result.front_size]
    return cells


with connect() as client:
    rows = [row(client, name) for name in options.names]
header = ["", "examples", "features", "Q", "knn M", "models", "mlp M", "models"]
print_table("Table 1. Optimised M", header, rows)
