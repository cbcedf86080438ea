"""Figures 7 and 8: maximising Hand and Till's M for k-nn on three synthetic classes."""

from paper import arguments, connect, save
from plotly.subplots import make_subplots

options = arguments(__doc__, generations=5_000)

with connect() as client:
    data = client.example("three_classes")
    job = client.submit(
        data, "class", "knn", problem={"kind": "separability"}, search=options.search
    )
    history = [event.progress for event in job.events() if event.progress and event.progress.value]
    save(job.plot("curves"), 7, "Pairwise ROC curves and their envelopes", options)

generations = [progress.generations for progress in history]
figure = make_subplots(1, 2, subplot_titles=["M", "models that contribute to M"])
figure.add_scatter(x=generations, y=[progress.value for progress in history], row=1, col=1)
figure.add_scatter(x=generations, y=[progress.front_size for progress in history], row=1, col=2)
figure.update_xaxes(title="generation").update_layout(showlegend=False)
save(figure, 8, "The course of the search", options)
print(f"M = {job.result.scores['search']['M'].value:.3f}, from {job.result.front_size} models")
