"""Commands that make a study: from systems' outputs, or from ratings collected elsewhere."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from human_eval.cli.console import open_database, open_with_links, print_links, print_notices
from human_eval.cli.options import Criteria, Instructions, Name
from storage.errors import InputError

_START_THE_APP = (
    "Start the app (`make run` or `medqu-app`) before you send the links. Their address follows "
    "the app's, and `human-eval status {name}` prints the current ones."
)


def create(
    name: Name,
    source: Annotated[
        Path | None, typer.Option("--input", help="A table of questions and their summaries.")
    ] = None,
    systems: Annotated[
        str, typer.Option(help="Its systems, as A,B. Default: every column of summaries.")
    ] = "",
    column: Annotated[str, typer.Option(help="Its column of questions.")] = "question",
    questions: Annotated[
        Path | None, typer.Option(help="In place of --input: a file of questions, one a line.")
    ] = None,
    system_files: Annotated[
        list[str] | None,
        typer.Option("--system", metavar="NAME=FILE", help="A system's summaries, one a line."),
    ] = None,
    reference: Annotated[
        Path | None, typer.Option(help="With --questions: the references, one a line.")
    ] = None,
    protocol: Annotated[
        str | None, typer.Option(help="best-worst (the default), preference, grading or likert.")
    ] = None,
    like: Annotated[
        str | None,
        typer.Option(metavar="STUDY", help="Copy this study's design and leave out its questions."),
    ] = None,
    sample: Annotated[int | None, typer.Option(help="Questions to draw. Default: all.")] = None,
    seed: Annotated[int | None, typer.Option(help="Default: random, and recorded.")] = None,
    annotators: Annotated[
        str | None, typer.Option(help="Names, as a,b. Default: annotator-1,annotator-2.")
    ] = None,
    ratings_per_item: Annotated[int | None, typer.Option(help="Share items out as a pool.")] = None,
    items_per_annotator: Annotated[int | None, typer.Option(help="A cap, in a pool.")] = None,
    attention_checks: Annotated[
        int | None, typer.Option(help="How many each annotator gets. Default: none.")
    ] = None,
    criteria: Criteria = None,
    instructions: Instructions = None,
    as_written: Annotated[
        bool, typer.Option("--as-written", help="Do not detokenize or lower-case any summary.")
    ] = False,
) -> None:
    """Make a study, and print each annotator's name and link."""
    from human_eval.statistics.power import power_statement
    from human_eval.study.annotators import split_names
    from human_eval.study.creation import create_study
    from human_eval.study.outputs_table import prepared
    from human_eval.study.plan import Plan, plan_like
    from human_eval.study.settings import Wording, parse_criteria
    from storage.tables import system_outputs
    from storage.tables.reading import read_table

    plan = (plan_like(open_database(), like, name) if like else Plan(name)).but(
        Wording(parse_criteria(criteria) if criteria else None, instructions),
        annotators=None if annotators is None else split_names(annotators),
        protocol=protocol,
        sample=sample,
        seed=seed,
        ratings_per_item=ratings_per_item,
        items_per_annotator=items_per_annotator,
        attention_checks=attention_checks,
    )
    columns = system_outputs.Columns(column, systems=split_names(systems))
    if source and not (questions or system_files or reference):
        table = read_table(source, [columns.question_names])
        if plan.pilot and not systems and all(system in table for system in plan.pilot.systems):
            columns = replace(columns, systems=plan.pilot.systems)
        found = system_outputs.read_system_outputs(table, columns)
    elif questions and system_files and not (source or systems):
        files = system_outputs.named_files(system_files)
        found = system_outputs.read_output_files(questions, files, reference, columns)
    else:
        raise InputError(
            "Give either a table with --input, or --questions and a --system NAME=FILE for each "
            "system."
        )
    outputs = prepared(found, as_written)
    created = create_study(*open_with_links(create=True), plan, outputs)
    print_notices(created.notices)
    if created.compared_questions is not None:
        print_notices([power_statement(created.compared_questions)])
    print_notices([_START_THE_APP.format(name=shlex.quote(name))])
    print_links(created.links)


def import_ratings(
    name: Name,
    file: Annotated[Path, typer.Argument(help="A table of ratings, or a study's archive (.zip).")],
    mappings: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="COLUMN=HEADER",
            help="Where the file keeps rater, item, criterion, system_a, system_b, choice, "
            "preference, system, grade, rating or another column. Repeat for each.",
        ),
    ] = None,
    systems: Annotated[
        str, typer.Option(help="If no column names them: the systems on side A and B, as A,B.")
    ] = "",
    judges: Annotated[
        list[str] | None,
        typer.Option(
            "--judge",
            metavar="NAME",
            help="A rater that is a model. Its ratings are kept apart, and may join an existing "
            "study.",
        ),
    ] = None,
    skip_invalid: Annotated[
        bool, typer.Option("--skip-invalid", help="Leave out rows with an invalid answer.")
    ] = False,
) -> None:
    """Store ratings collected elsewhere as a new study, or add a model judge's to a study."""
    from human_eval.study import importing
    from human_eval.study.annotators import split_names

    if file.suffix.lower() == ".zip":
        from human_eval.reports.archive import restore_archive

        print_notices(restore_archive(open_database(create=True), name, file))
        return
    options = importing.Options(
        importing.parse_mappings(mappings or []),
        split_names(systems),
        split_names(",".join(judges or [])),
    )
    ratings = importing.read_ratings(file, options, skip_invalid)
    print_notices(importing.store_ratings(open_database(create=True), name, ratings))
