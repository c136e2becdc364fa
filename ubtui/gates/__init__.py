"""The checks that decide whether a change may go in. Nothing here needs a terminal.

with Survey(load_settings(root), select(root, changed=True)) as survey:
    results = [result for result, _ in run_gates(survey, Baseline.read(root))]
"""
