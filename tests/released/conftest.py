from tests.review.conftest import project, reviewers  # noqa: F401
