import numpy as np
import pandas as pd
import pytest

from skerry import Client


@pytest.fixture(scope="session")
def client(server_url):
    with Client(server_url) as client:
        yield client


@pytest.fixture(scope="session")
def pets():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=600)
    size, speed = rng.normal([[0, 2, 4], [0, 3, 0]] @ np.eye(3)[kind].T)
    return pd.DataFrame({"size": size, "speed": speed, "pet": np.array(["cat", "dog", "ox"])[kind]})


@pytest.fixture(scope="session")
def pets_file(pets, tmp_path_factory):
    path = tmp_path_factory.mktemp("pets") / "pets.csv"
    pets.to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def stored_pets(client, pets):
    return client.upload(pets)


@pytest.fixture(scope="session")
def job(client, stored_pets):
    search = {"generations": 4, "cost_samples": 100}
    return client.submit(stored_pets, "pet", "mlr", search=search).wait()
