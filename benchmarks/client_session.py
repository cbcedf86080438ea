"""What `client_alone` runs in the client's venv, against the server at SKERRY_URL."""

import random
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import skerry


def assert_asks_for(cure: str, call: Callable[[], object]) -> None:
    try:
        call()
    except skerry.MissingPackage as error:
        assert cure in str(error), error
    else:
        raise AssertionError(f"Nothing asked for {cure}.")


def command(*arguments: str) -> subprocess.CompletedProcess[str]:
    program = Path(sys.executable).with_name("skerry")
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False)


def main() -> None:
    assert not any(map(find_spec, ["numpy", "skerry_service"]))
    draw = random.Random(0).gauss
    rows = (f"{draw(size, 1)},{pet}\n" for size, pet in [(0, "cat"), (3, "dog")] * 200)
    Path("pets.csv").write_text("size,pet\n" + "".join(rows))

    with skerry.Client() as client:
        job = client.submit(client.upload("pets.csv"), "pet", "mlr", search={"generations": 2})
        model = job.wait(progress=True).select(limits=[{"true": "dog", "max": 0.2}])
        print(job, model, sep="\n")
        assert model.predict([{"size": -2}, {"size": 6}]) == ["cat", "dog"]
        assert len(model.predict_proba("pets.csv")) == 400
        assert model.download("pets.skerry").read_bytes().startswith(b"PK")
        assert b"ai.onnx.ml" in model.download("pets.onnx").read_bytes()
        assert job.download_front("front.csv").read_text().startswith("member,")
        assert_asks_for("pip install numpy pyarrow", job.front)
        assert_asks_for("pip install numpy pyarrow", lambda: client.upload({"size": [1, 2]}))
        assert_asks_for("pip install plotly", job.plot)
    for call in (lambda: skerry.load("pets.skerry"), skerry.Client.local):
        assert_asks_for("git+URL", call)

    assert command("--version").stdout == f"skerry {skerry.__version__}\n"
    for arguments in (["run", "pets.csv", "--target", "pet"], ["select", job.id]):
        assert (done := command(*arguments)).returncode == 0, done.stderr
    assert command("predict", model.id, "pets.csv").stdout.count("\n") == 401
    for arguments in (["serve"], ["predict", "pets.skerry", "pets.csv"]):
        said = command(*arguments).stderr
        assert "git+URL" in said and "Traceback" not in said, said
    print("The client alone uploaded, waited, selected, predicted and downloaded.")


if __name__ == "__main__":
    main()
