"""A study's part of the report. It is stored under `out`, so that every later report includes it."""

import json
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader
from pydantic import BaseModel, ValidationError

from jettag.errors import blame
from jettag.files import remove, write_bytes, write_csv
from jettag.report.sheets import Row
from jettag.report.table import latex_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEMPLATES = Environment(loader=PackageLoader("jettag.report"), autoescape=True)
TEMPLATES.policies["json.dumps_kwargs"] = {"allow_nan": False}


class Section(BaseModel):
    title: str
    sentences: list[str]
    table: list[dict[str, str]]
    caption: str
    pictures: list[str] = []
    """PNG files, in base 64."""

    def add_picture(self, png: Path) -> None:
        self.pictures.append(b64encode(png.read_bytes()).decode())

    def html(self) -> str:
        return TEMPLATES.get_template("section.html").render(section=self)


@dataclass(frozen=True)
class Study:
    """What a study returns."""

    section: Section
    rows: list[Row]
    written: list[Path]

    def _repr_html_(self) -> str:
        """For a notebook."""
        return self.section.html()


def write_study(
    out: Path,
    name: str,
    section: Section,
    rows: list[Row],
    figures: "dict[str, Callable[[], Figure]]",
    documents: Mapping[str, object] | None = None,
) -> list[Path]:
    """`documents` are further JSON files, by their paths under `out`."""
    from jettag.report.style import save_figure

    written = [out / f"{name}.csv"]
    write_csv(written[0], rows)
    remove(out, f"{name}.tex")
    if section.table:
        written.append(out / f"{name}.tex")
        write_bytes(written[-1], latex_table(section.title, section.table, section.caption).encode())
    for stem, draw in figures.items():
        save_figure(draw, paths := [out / f"{stem}.png", out / f"{stem}.pdf"])
        section.add_picture(paths[0])
        written += paths
    for file, content in (documents or {}).items():
        written.append(out / file)
        write_bytes(written[-1], json.dumps(content, indent=1).encode())
    write_bytes(out / "sections" / f"{name}.json", section.model_dump_json().encode())
    return written


def read_sections(out: Path) -> list[Section]:
    sections = []
    for file in sorted(out.glob("sections/*.json")):
        with blame(f"{file}: damaged; delete it or repeat its study", ValidationError):
            sections.append(Section.model_validate_json(file.read_bytes()))
    return sections
