"""Blind judging of the shipped models' summaries of real, long messages.

    python -m benchmarks.judging sheets dev|test FOLDER
    python -m benchmarks.judging report FOLDER

`sheets` writes grades.csv and pairs.csv, which name no system, and a key for each. A judge fills in
their empty columns by the instructions in `human_eval/study/protocols.py`. `report` imports them as
a model judge's ratings into a database in the folder, and prints the figures.

Dev is `mediqa-2021` and 100 iCliniq messages. Test is the eHealth Forum.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import medqu
from human_eval.study.protocols import BEST_WORST
from medqu.data.corpora import forums
from medqu.data.corpora.registry import read_split
from medqu.evaluation import metrics
from medqu.models.config import CONFIG_FILE, model_folder, read_config

UNCHECKED = "mtl without its second search"
LONG = 60  # words


def messages(split: str) -> list[str]:
    if split == "test":
        return forums.read_ehealth_messages()
    icliniq = Random(0).sample(read_split("icliniq-sample")[2][:300], 100)
    return [pair.chq for pair in read_split("mediqa-2021")[2] + icliniq]


def without_second_search(folder: Path) -> Path:
    """A copy of `mtl` that keeps its first summary."""
    config = read_config(shutil.copytree(model_folder("mtl"), folder))
    decoding = config.decoding.model_copy(update={"retry_below": 0, "warn_below": None})
    (folder / CONFIG_FILE).write_text(
        config.model_copy(update={"decoding": decoding}).model_dump_json(exclude_unset=True)
    )
    return folder


def sheets(split: str, folder: str) -> None:
    target, questions = Path(folder), messages(split)
    target.mkdir(parents=True)
    systems = {"baseline": "baseline", "mtl": "mtl"}
    systems[UNCHECKED] = without_second_search(target / "unchecked")
    outputs = pd.DataFrame(
        {"item": item, "question": question, "system": system}
        | {"summary": str(summary), "warned": bool(summary.warning)}
        for system, model in systems.items()
        for item, (question, summary) in enumerate(
            zip(questions, medqu.load(model).summarize(questions), strict=True)
        )
    )
    outputs.to_csv(target / "grades-key.csv", index=False)
    distinct = outputs[["item", "question", "summary"]].drop_duplicates()
    distinct.sample(frac=1, random_state=0).assign(grade="").to_csv(
        target / "grades.csv", index=False
    )

    sides = outputs[outputs["system"] != UNCHECKED].sample(frac=1, random_state=1).groupby("item")
    pairs = sides.first().add_suffix("_a").join(sides.last().add_suffix("_b"))
    pairs = pairs.rename(columns={"question_a": "question"})
    pairs[["system_a", "system_b"]].to_csv(target / "pairs-key.csv")
    shown = pairs[["question", "summary_a", "summary_b"]]
    same = np.where(pairs["summary_a"] == pairs["summary_b"], "tie", "")
    shown.assign(**dict.fromkeys(BEST_WORST.criteria, same)).to_csv(target / "pairs.csv")


def imported(folder: Path, name: str, ratings: pd.DataFrame, *options: str) -> str:
    """The table of the judge's scores, from a study that is made of these ratings."""
    file = folder / f"{name}-ratings.csv"
    ratings.to_csv(file, index=False)
    env = os.environ | {"MEDQU_DATABASE_URL": f"sqlite:///{folder.resolve()}/{name}.db"}
    program = Path(sys.executable).with_name("human-eval")
    command = [program, "import-ratings", name, file, "--judge", "model", *options]
    subprocess.run(command, env=env, check=True)
    command = [program, "report", name, "--table", "judges", "--format", "csv"]
    return subprocess.check_output(command, env=env, text=True)


def share(flags: pd.Series) -> str:
    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.sum()} of {len(flags)}, {flags.mean():.1%} [{low:.1%}, {high:.1%}]"


def report(folder: str) -> None:
    source = Path(folder)
    grades = pd.read_csv(source / "grades-key.csv").merge(pd.read_csv(source / "grades.csv"))
    print(imported(source, "grades", grades.drop(columns="warned")))
    for system, own in grades.groupby("system"):
        wrong, long = own["grade"] == 0, own["question"].str.split().str.len() > LONG
        print(f"{system}: wrong {share(wrong)}; over {LONG} words {share(wrong[long])}")
        print(f"  perfect {share(own['grade'] == 2)}")
        print(f"  template {metrics.template(own['summary'].tolist()).mean().item():.1f}%")
        print(f"  warned: of the wrong {share(own['warned'][wrong])}")
        print(f"  warned: of the others {share(own['warned'][~wrong])}")

    pairs = pd.read_csv(source / "pairs-key.csv").merge(pd.read_csv(source / "pairs.csv"))
    mapped = [part for name in BEST_WORST.criteria for part in ("--map", f"choice={name}")]
    print(imported(source, "pairs", pairs, *mapped))


if __name__ == "__main__":
    {"sheets": sheets, "report": report}[sys.argv[1]](*sys.argv[2:])
