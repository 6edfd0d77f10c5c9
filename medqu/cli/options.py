"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Model = Annotated[
    str, typer.Option(help="mtl, baseline, a model's folder, or a summarizer on huggingface.co.")
]
Prompt = Annotated[
    str | None,
    typer.Option(help="For a model that MedQU did not train: text before, or around, {question}."),
]
Split = Annotated[str | None, typer.Option(help="train, dev or test (default).")]
Input = Annotated[
    Path | None, typer.Option("--input", help="A table, or a text file of one question a line.")
]
Output = Annotated[Path | None, typer.Option(help="Where to write the input with the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Column = Annotated[str, typer.Option(help="The input's column of questions.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in epochs=2."),
]
Scale = Annotated[
    Literal["cpu", "paper"],
    typer.Option(help="paper: the papers' settings. cpu: adapters and few updates."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
