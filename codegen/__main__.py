from collections.abc import Iterator
from pathlib import Path

from . import grc, stubs, tables
from .grc_blocks import BLOCKS

ROOT = Path(__file__).resolve().parents[1]


def generated_files() -> Iterator[tuple[Path, str]]:
    for block in BLOCKS:
        yield ROOT / "grc" / f"{block.id}.block.yml", grc.definition(block)
    for package in ("gr_afterglow", "gnuradio.afterglow"):
        path = ROOT.joinpath("python", *package.split("."), "__init__.pyi")
        yield path, stubs.stub(package, path)
    page = ROOT / "docs" / "settings.md"
    yield page, tables.filled_in(page.read_text("utf-8"))


if __name__ == "__main__":
    for path, text in generated_files():
        if not path.exists() or path.read_text("utf-8") != text:
            path.write_text(text, "utf-8")
            print(f"wrote {path.relative_to(ROOT)}")
