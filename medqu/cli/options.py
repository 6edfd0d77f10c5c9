"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Model = Annotated[str, typer.Option(help="mtl, baseline, or a folder written by `medqu train`.")]
Input = Annotated[Path | None, typer.Option("--input", help="A CSV, TSV, XLSX or JSON Lines file.")]
Output = Annotated[Path | None, typer.Option(help="Where to write the input with the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Column = Annotated[str, typer.Option(help="The input's column of questions.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in epochs=2."),
]
Scale = Annotated[
    Literal["cpu", "paper"],
    typer.Option(help="paper: the papers' settings. cpu: BART-base with adapters, on a budget."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
