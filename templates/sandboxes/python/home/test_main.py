from main import most_common


def test_case_does_not_matter() -> None:
    assert most_common("Fork, fork and FORK again", 1) == [("fork", 3)]
