"""Arguments and options that several commands take."""

from typing import Annotated

import typer

Name = Annotated[str, typer.Argument(help="The study's name.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
Criteria = Annotated[
    list[str] | None,
    typer.Option("--criterion", metavar="'NAME: QUESTION'", help="Repeat for each criterion."),
]
Instructions = Annotated[str | None, typer.Option(help="What annotators read first.")]
