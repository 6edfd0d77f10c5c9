"""From a patient's message to an expert's answer.

`query` prepares the message, `index` retrieves FAQs, `features` describes each, `ranker` gives it a
probability, and `matching` keeps those above the threshold.
"""
