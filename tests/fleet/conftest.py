import pytest

import sim


@pytest.fixture
def fit(tmp_path):
    """Fits files with these contents."""

    def call(*contents, **options):
        paths = [tmp_path / f"file{index}" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return sim.fit(paths, **options)

    return call
