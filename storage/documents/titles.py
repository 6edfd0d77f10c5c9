"""The names by which documents and charts call the measures."""

METRIC_TITLES = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "bertscore": "BERTScore",
    "faithfulness": "Faithfulness",
    "accuracy": "Accuracy",
}
