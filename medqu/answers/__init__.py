"""From a patient's question to an expert's answer: retrieve FAQs, and keep those it entails."""
