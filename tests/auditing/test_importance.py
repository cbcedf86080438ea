from skerry_engine.auditing.importance import affordable_effort


def test_a_slow_model_gets_fewer_rows_then_fewer_shuffles_then_none():
    efforts = [affordable_effort(5000, 100, work) for work in (300, 5e5, 2e6, 1e7, 1e8)]
    assert efforts == [(500, 5), (200, 5), (100, 2), (100, 1), None]
    assert affordable_effort(5000, 3, 0) == (2000, 5)
    assert affordable_effort(30, 10_000, 300) == (30, 5)
