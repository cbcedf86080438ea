"""How genes become models, and models outputs that can be judged fairly."""
