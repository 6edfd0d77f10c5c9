"""`medqu score`: scoring and comparing the outputs of any systems."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from medqu.data.pairs import Pair
from medqu.data.splitting import question_key
from medqu.evaluation import metrics, significance
from medqu.evaluation.outputs import detokenized, has, how_to_give, require
from medqu.progress import progress_bar
from storage.errors import InputError, counted, listing
from storage.tables.headers import column_key
from storage.tables.names import name_key
from storage.tables.system_outputs import SystemOutputs
from storage.tables.table import row_numbers

METRICS = ("rouge", "bertscore", "faithfulness")
_TextPair = tuple[str, str]


@dataclass(frozen=True)
class SystemScores:
    """For each system, a frame with a row for each question and a column for each measure."""

    outputs: SystemOutputs
    by_system: Mapping[str, pd.DataFrame]
    signature: str
    notes: Sequence[str]


def chosen_metrics(names: str) -> list[str]:
    """The metrics that --metrics lists, in the order of `METRICS`."""
    wanted = set(names.lower().replace(",", " ").split())
    if not wanted or not wanted <= {*METRICS, "all"}:
        raise InputError(f"--metrics is '{names}'; use all, or some of {','.join(METRICS)}.")
    return [metric for metric in METRICS if metric in wanted or "all" in wanted]


def baseline_system(outputs: SystemOutputs, against: str | None) -> str | None:
    """The system that the others are tested against: by default the first of several."""
    systems = list(outputs.summaries)
    if against is None:
        return str(systems[0]) if len(systems) > 1 else None
    for system in map(str, systems):
        if name_key(system) == name_key(against):
            return system
    raise InputError(f"--against is '{against}', which is no system; use {listing(systems)}.")


def score_systems(
    outputs: SystemOutputs, chosen: Sequence[str], entailment_model: str = "mtl"
) -> SystemScores:
    """Score every output. ROUGE alone loads no model."""
    if {"rouge", "bertscore"} & {*chosen}:
        remedy = (
            f"{how_to_give(outputs, 'reference', '--reference')}, or use --metrics faithfulness"
        )
        require(outputs, "reference", remedy)
    if "faithfulness" in chosen:
        require(
            outputs,
            "question",
            f"for faithfulness, {how_to_give(outputs, 'question', '--questions')}",
        )
    outputs, detokenizing = detokenized(outputs)
    summaries, references = outputs.summaries, outputs.questions["reference"].tolist()
    scores = {str(system): pd.DataFrame(index=summaries.index) for system in summaries}
    signatures, notes = {}, [*detokenizing, *_input_notes(outputs, chosen)]

    def add(measure: str, values: pd.DataFrame) -> None:
        for system, frame in scores.items():
            frame[measure] = values[system]

    # Faithfulness goes first, so that a wrong --entailment-model is refused before the slow work.
    if "faithfulness" in chosen:
        faithfulness, signatures["faithfulness"] = _faithfulness(outputs, entailment_model)
        if len(unjudged := faithfulness.index[faithfulness.isna().any(axis="columns")]):
            notes.append(
                f"Faithfulness leaves out {row_numbers(unjudged)} for every system, since the "
                "entailment model reads only English of up to about 700 words."
            )
    if "rouge" in chosen:
        signatures["rouge"] = metrics.ROUGE_SIGNATURE
        for system in scores:
            rouge = metrics.rouge(references, summaries[system].tolist())
            scores[system] = rouge.set_axis(summaries.index)
    if "bertscore" in chosen:
        from medqu.evaluation.bertscore import BertScorer

        bert_scorer = BertScorer()
        signatures["bertscore"] = bert_scorer.signature
        add("bertscore", _each_output(references, summaries, "BERTScore", bert_scorer))
    if "faithfulness" in chosen:
        add("faithfulness", faithfulness)
    parts = [f"n:{len(summaries)}", *(signatures[name] for name in chosen), significance.SIGNATURE]
    return SystemScores(outputs, scores, "|".join(parts), notes)


def compare(scored: SystemScores, against: str | None) -> dict[str, Any]:
    """Each system's means and intervals, and its paired difference from the system `against`."""
    asked = scored.outputs.questions["question"]
    # Rows of the same question are resampled together. A row with no question stands alone.
    questions = [question_key(Pair(text, "")) or f"#{row}" for row, text in asked.items()]
    systems = {
        system: {"system": system} | significance.estimates(scores, questions)
        for system, scores in scored.by_system.items()
    }
    if against is not None:
        differences = {
            system: significance.paired_difference(scores, scored.by_system[against], questions)
            for system, scores in scored.by_system.items()
            if system != against
        }
        p_values = pd.DataFrame({name: found["p_values"] for name, found in differences.items()})
        adjusted = p_values.apply(significance.holm, axis="columns")
        for system, difference in differences.items():
            systems[system]["difference"] = difference | {
                "holm_p_values": adjusted[system].to_dict()
            }
    return {
        "n": len(questions),
        "signature": scored.signature,
        "against": against,
        "systems": list(systems.values()),
        "notes": list(scored.notes),
    }


def check_row_columns(outputs: SystemOutputs) -> None:
    """Refuse a system whose name would overwrite a column of `row_table`."""
    if taken := [name for name in outputs.summaries if column_key(str(name)) in outputs.questions]:
        raise InputError(f"A system is named '{taken[0]}', as another column is; rename it.")


def row_table(scored: SystemScores) -> pd.DataFrame:
    """The texts, and a column SYSTEM_MEASURE for each score, as `human-eval create` reads them."""
    outputs = scored.outputs
    known = [name for name in ("id", "dataset", "question", "reference") if has(outputs, name)]
    scores = [frame.round(4).add_prefix(f"{system}_") for system, frame in scored.by_system.items()]
    return pd.concat([outputs.questions[known], outputs.summaries, *scores], axis="columns")


def _faithfulness(outputs: SystemOutputs, model_name: str) -> tuple[pd.DataFrame, str]:
    """100 × the probability that each question entails its summary, and the model's signature."""
    from medqu.inference.model import Model
    from medqu.inference.row_notes import verdicts_or_notes

    model = Model(model_name)
    model.require(entailment=True)

    def entailment(pairs: Sequence[_TextPair], advance: Callable[[int], None]) -> list[float]:
        verdicts, notes = verdicts_or_notes(model, pairs, advance)
        return [
            100 * verdict.probability if verdict and not (note or verdict.note) else float("nan")
            for verdict, note in zip(verdicts, notes, strict=True)
        ]

    questions, summaries = outputs.questions["question"].tolist(), outputs.summaries
    scores = _each_output(questions, summaries, "Faithfulness", entailment)
    scores = scores.where(summaries.map(lambda text: any(map(str.isalnum, text))), 0.0)
    scores = scores.dropna().reindex(scores.index)  # so that the systems stay paired
    if scores.isna().all(axis=None):
        raise InputError(
            f"Every row of {outputs.name} is too long for the entailment model or not in English; "
            "leave faithfulness out."
        )
    return scores, f"faithfulness:entailment|{model.signature}"


def _each_output(
    texts: Sequence[str],
    summaries: pd.DataFrame,
    title: str,
    score: Callable[[Sequence[_TextPair], Callable[[int], None]], list[float]],
) -> pd.DataFrame:
    """Score each distinct (row's text, summary) once. The result is shaped as `summaries` is."""
    rows = [
        [(text, summary) for summary in row]
        for text, row in zip(texts, summaries.to_numpy(), strict=True)
    ]
    pairs = list(dict.fromkeys(pair for row in rows for pair in row))
    with progress_bar() as bar:
        values = score(pairs, partial(bar.advance, bar.add_task(title, total=len(pairs))))
    found = dict(zip(pairs, values, strict=True))
    cells = [[found[pair] for pair in row] for row in rows]
    return pd.DataFrame(cells, index=summaries.index, columns=summaries.columns)


def _input_notes(outputs: SystemOutputs, chosen: Sequence[str]) -> Iterator[str]:
    if outputs.incomplete_rows:
        rows = row_numbers(outputs.incomplete_rows)
        yield f"Left out, since some system has no row for the question: {rows}."
    for system, texts in outputs.summaries.items():
        if empty := int((texts == "").sum()):
            yield f"{system} has {counted(empty, 'empty output')}, scored 0."
    references = outputs.questions["reference"]
    unread = references.index[~references.str.contains("[A-Za-z0-9]")]
    if "rouge" in chosen and len(unread):
        yield f"ROUGE reads only a to z and digits, so it is 0 for {row_numbers(unread)}."
