import pytest

from pacore.files.tables import delimited


@pytest.fixture
def write(tmp_path):
    """write("a,b\n1,2") gives the path of a file with that text."""

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Run a test also by the route that large files take."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "LARGE_BYTES", 1)
