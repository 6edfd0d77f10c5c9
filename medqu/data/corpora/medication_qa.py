"""MedicationQA: 690 consumers' questions about drugs. Ben Abacha et al., MedInfo 2019."""

import pandas as pd

from medqu.data.corpora.downloads import PublicFile

_WORKBOOK = PublicFile(
    "medication-qa",
    "abachaa/Medication_QA_MedInfo2019",
    "8756adc5f4bb99f6bcff690a13921337d9f9bb7e",
    "MedInfo2019-QA-Medications.xlsx",
    "4f13d0e3b195bd6a5d72a1872f9118cb5f69fd02c370001695330cfc9e3b5832",
)


def read_questions() -> list[str]:
    """The questions in the workbook's order. One with several answers is repeated."""
    return pd.read_excel(_WORKBOOK.fetch(), dtype=str)["Question"].str.strip().tolist()
