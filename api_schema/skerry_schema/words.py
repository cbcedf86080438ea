"""What things are called for people. The page, the reports and `plain` messages all use these."""

VERDICTS = {"broken": "Broken", "unsure": "Not settled", "confirmed": "Confirmed"}
NO_VERDICT = {"fact": "A fact about the model", "unchecked": "Not checked"}

STANDINGS = {
    "leads": "Leads",
    "tied": "Tied",
    "too_close": "Too close to call",
    "behind": "Behind",
    "clearly_behind": "Clearly behind",
}

MEANING = {
    "G": "G is the share of all better-than-guessing sets of mistake rates that a front can match "
    "or beat: 0 is guessing, 1 is perfect, and more classes make it far smaller.",
    "δ": "δ is the part of the row's G that the column lacks. Where both δs of a pair are above "
    "zero, each family is the better one for some costs.",
    "M": "M is how well pairs of classes can be told apart, on average: 0.5 is guessing and 1 is "
    "perfect.",
    "hypervolume": "The hypervolume is how much of the space of objectives a front can match or "
    "beat: more is better.",
}

BEST_MODEL_TITLES = {
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
    "auc": "AUC",
    "average_precision": "Average precision",
    "rmse": "RMSE",
    "mae": "MAE",
}

# What a limit bounds. Each {} is a class, in order.
LIMITED = {
    "rate": "“{}” taken for “{}”",
    "error": "The error on “{}”",
    "precision": "“{}” right when predicted",
    "predicted_share": "Predicted as “{}”",
    "recall": "“{}” found",
}
LIMITED_IN_EACH_CLASS = {"precision": "Each class right when given", "recall": "Each class found"}
SIDES = {"min": "at least", "max": "at most", "max_gap": "a gap between groups of at most"}

# For each field of a request that the page has a control for, that control's label.
LABELS = {
    "delimiter": "Separator",
    "decimal": "Decimal mark",
    "header": "Line of column names",
    "encoding": "Encoding",
    "sheet": "Sheet",
    "data.target": "Target column",
    "data.kinds": "Read as",
    "data.spellings": "Read as",
    "data.ignore": "Use",
    "data.test_dataset": "Test rows come from",
    "data.test_fraction": "Test rows, %",
    "data.validation_fraction": "Validation rows, %",
    "data.split": "Hold rows out",
    "data.order_by": "Last by",
    "data.group": "Keep together rows that share",
    "data.independent_rows": "Treat rows as independent",
    "data.weight": "Row weights",
    "family.columns": "Your model's probabilities",
    "family.score_type": "The columns hold",
    "problem.kind": "Goal",
    "search.generations": "Generations",
    "search.max_seconds": "Time limit, seconds",
    "search.max_rows": "Most rows to use",
    "search.seed": "Seed",
    "target": "Column of true values",
    "costs": "Costs",
    "actions": "Send unsure cases to a person",
    "never": "Never give",
    "under_cost": "The cost of each unit too low",
    "over_cost": "The cost of each unit too high",
    "aim": "Aim, within the limits",
    "by": "Groups by",
    "each_group": "Hold the limits above in every group",
    "rule_by_group": "Let the rule read the group",
    "confidence": "How sure a limit must be",
    "priors": "Share of cases in use",
}

# For each field that takes one of a few values, their labels.
CHOICES = {
    "data.spellings": {"merge": "category, where a is A", "keep": "category, as spelt"},
    "data.split": {"random": "At random", "ordered": "The last rows"},
    "family.score_type": {
        "probabilities": "Probabilities",
        "log_probabilities": "Log-probabilities",
        "logits": "Logits",
        "margins": "Margins, or any other score",
    },
    "problem.kind": {
        "roc": "Balance the kinds of mistake",
        "tradeoff": "Trade error against simplicity",
        "separability": "Measure how well classes separate",
    },
}
