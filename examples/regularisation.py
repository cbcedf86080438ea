"""Figures 2 to 4: error against weight norm for a network that fits a noisy sine."""

import numpy as np
from paper import arguments, connect, save
from plotly.subplots import make_subplots

options = arguments(__doc__, generations=50_000)
rng = np.random.default_rng(0)
x, grid = np.arange(63) / 10, np.linspace(0, 6.2, 200)
train, validation = ({"x": x, "y": np.sin(x) + rng.normal(0, 0.3, len(x))} for _ in range(2))


def regression_lines(models, columns):
    rows = len(models) // columns
    figure = make_subplots(rows, columns, subplot_titles=list(models), shared_yaxes="all")
    for index, model in enumerate(models.values()):
        panel = {"row": index // columns + 1, "col": index % columns + 1, "showlegend": False}
        figure.add_scatter(x=x, y=train["y"], mode="markers", marker_color="silver", **panel)
        figure.add_scatter(x=grid, y=np.sin(grid), line={"dash": "dash", "color": "grey"}, **panel)
        figure.add_scatter(x=grid, y=model.predict({"x": grid}), line_color="#0072b2", **panel)
    return figure


with connect() as client:
    job = client.submit(
        train,
        "y",
        {"name": "mlp", "hidden": 50},
        problem={"kind": "tradeoff", "objectives": ["mse", "weight_norm"]},
        search=options.search,
        validation_dataset=validation,
    )
    save(job.plot(), 2, "The front on training and validation rows", options)

    front = job.front()
    by_complexity = front["member"][np.argsort(front["weight_norm"])]
    sampled = by_complexity[np.linspace(0, len(front) - 1, 8).astype(int)]
    models = {
        f"({name})": job.select(member=m) for name, m in zip("abcdefgh", sampled, strict=True)
    }
    save(regression_lines(models, columns=4), 3, "From least to most complex", options)

    models = {
        "best on training rows": job.select(member=by_complexity[-1]),
        "best on validation rows": job.select("best_validation"),
        "ensemble of the ten best": job.select("best_validation", ensemble=10),
    }
    save(regression_lines(models, columns=3), 4, "Three ways to choose", options)
    for name, model in models.items():
        error = model.predict({"x": grid}) - np.sin(grid)
        print(f"RMSE to the noiseless curve, {name}: {np.sqrt(np.mean(error**2)):.3f}")
