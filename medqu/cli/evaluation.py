"""The commands that export test sets, and that score and time models."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from medqu.cli.options import Json, Model, Overwrite, Prompt, Split
from medqu.progress import console
from storage.errors import InputError, counted
from storage.files import check_output, replacing

Format = Literal["md", "json", "tex", "csv"]


def export(
    dataset: Annotated[str, typer.Option(help="meqsum, mediqa-2021, liveqa, mediqa-rqe, ...")],
    output: Annotated[
        Path, typer.Option(help="A CSV, TSV, XLSX, JSON, JSON Lines or Parquet file.")
    ],
    split: Split = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a test set as a table of id, question and reference, to run your own system on."""
    from medqu.data.export import split_table
    from storage.tables.formats import table_suffix
    from storage.tables.writing import write_table

    table_suffix(output)
    _check_outputs([output], [Path(dataset)], overwrite)
    table = split_table(dataset, split)
    write_table(table, output)
    console.print(f"Wrote {counted(len(table), 'row')} to {output}.")


def score(
    source: Annotated[
        Path | None, typer.Option("--input", help="A table of references and systems' outputs.")
    ] = None,
    systems: Annotated[
        str, typer.Option(help="Its systems, as A,B. Default: every column of summaries.")
    ] = "",
    column: Annotated[str, typer.Option(help="Its column of questions.")] = "question",
    reference_column: Annotated[str, typer.Option(help="Its column of references.")] = "reference",
    system_files: Annotated[
        list[str] | None,
        typer.Option("--system", metavar="NAME=FILE", help="A system's summaries, one a line."),
    ] = None,
    reference: Annotated[
        Path | None, typer.Option(help="With --system: the references, one a line.")
    ] = None,
    questions: Annotated[
        Path | None, typer.Option(help="With --system: the questions, one a line.")
    ] = None,
    metrics: Annotated[
        str,
        typer.Option(
            help="all, or some of rouge,bertscore,faithfulness. The last two download a model."
        ),
    ] = "rouge",
    against: Annotated[
        str | None, typer.Option(help="The system to test the others against. Default: the first.")
    ] = None,
    entailment_model: Annotated[str, typer.Option(help="The judge of faithfulness.")] = "mtl",
    kind: Annotated[
        Format | None, typer.Option("--format", help="Default: the output's extension, or md.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="A file for the result.")] = None,
    per_row: Annotated[
        Path | None, typer.Option(help="A table for each row's scores, for `human-eval create`.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score any systems' summaries, with intervals, paired tests and a signature."""
    from medqu.evaluation import outputs as reading
    from medqu.evaluation import systems as scoring
    from medqu.evaluation.score_tables import formatted
    from storage.tables.formats import table_suffix
    from storage.tables.system_outputs import Columns, named_files
    from storage.tables.writing import check_writable, write_table

    chosen, files = scoring.chosen_metrics(metrics), named_files(system_files or [])
    extension = output.suffix.lower().removeprefix(".") if output else "md"
    if kind is None and extension not in get_args(Format):
        raise InputError(f"{output} is not .md, .json, .tex or .csv; rename it or give --format.")
    if per_row:
        table_suffix(per_row)
    _check_outputs([output, per_row], [source, reference, questions, *files.values()], overwrite)
    names = [name.strip() for name in systems.split(",") if name.strip()]
    columns = Columns(column, reference=reference_column, systems=names)
    if source and not (files or reference or questions):
        outputs = reading.from_table(source, columns)
    elif files and not (names or (source and questions)):
        outputs = reading.from_files(files, reference, questions or source, columns)
    else:
        raise InputError(
            "Give either a table with --input, or --reference and a --system NAME=FILE for each "
            "system."
        )
    baseline = scoring.baseline_system(outputs, against)
    if per_row:
        scoring.check_row_columns(outputs)
        check_writable(outputs.questions.join(outputs.summaries), per_row)
    scored = scoring.score_systems(outputs, chosen, entailment_model)
    for note in scored.notes:
        console.print(note)
    if per_row:
        write_table(scoring.row_table(scored), per_row)
    content = formatted(scoring.compare(scored, baseline), kind or extension)
    if output:
        with replacing(output) as scratch:
            scratch.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)


def evaluate(
    dataset: Annotated[str, typer.Option(help="meqsum, mediqa-2021, mediqa-rqe, ..., or a file.")],
    model: Model = "mtl",
    split: Split = None,
    against: Annotated[
        str | None, typer.Option(help="Another model, to report the difference from it.")
    ] = None,
    prompt: Prompt = None,
    faq: Annotated[
        Path | None,
        typer.Option(help="Your FAQs, to score matching. --dataset then has question and faq_id."),
    ] = None,
    precision: Annotated[
        float | None,
        typer.Option(help="With --faq: what the suggested threshold must reach. Default: 0.9."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="With --faq: a .png, .pdf or .svg for the curve.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a model and score it: ROUGE on summaries, accuracy on entailment, or FAQ matching."""
    if faq:
        if split or against or prompt:
            raise InputError("--faq takes no --split, --against or --prompt; leave them out.")
        from medqu.evaluation.inbox import evaluate_inbox

        wanted = 0.9 if precision is None else precision
        report = evaluate_inbox(model, faq, Path(dataset), precision=wanted, plot=plot)
        print(json.dumps(report.as_dict()) if as_json else report)
        return
    if precision is not None or plot:
        raise InputError("--precision and --plot go with --faq; add that or leave them out.")
    from medqu.evaluation import evaluate as evaluation

    scores = evaluation.evaluate(model, dataset, split, against, prompt)
    print(json.dumps(scores) if as_json else evaluation.describe(scores))


def bench(
    model: Annotated[
        str, typer.Option(help="mtl, baseline, or a folder of `medqu train`.")
    ] = "mtl",
    questions: Annotated[int, typer.Option(min=2, max=100, help="How many to time.")] = 20,
    training: Annotated[
        bool, typer.Option("--training", help="Time an epoch on the model's base instead.")
    ] = False,
    random: Annotated[
        bool, typer.Option("--random", help="Time a BART-large of random weights instead.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Time the default path beside its peers, on messages of 20 to 300 words. It takes minutes."""
    from medqu.experiments import bench as benchmark

    with benchmark.timed_model(None if random else model) as folder:
        rows = benchmark.run_training(folder) if training else benchmark.run(folder, questions)
    print(rows.to_json(orient="records") if as_json else rows.round(2).to_string(index=False))


def _check_outputs(outputs: list[Path | None], inputs: list[Path | None], overwrite: bool) -> None:
    """Refuse, before any work, an output that exists, is an input, or is named twice."""
    written = [path for path in outputs if path]
    if len({path.resolve() for path in written}) < len(written):
        raise InputError(f"{written[0]} is named for two outputs; give each its own file.")
    for path in written:
        if path.exists() and any(read and read.exists() and path.samefile(read) for read in inputs):
            raise InputError(f"{path} is an input; choose another name for the output.")
        check_output(path, overwrite)
