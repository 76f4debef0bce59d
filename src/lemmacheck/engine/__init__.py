"""Takes claims to verdicts: budgets, the schedule, processes and `explain`. It prints nothing."""
