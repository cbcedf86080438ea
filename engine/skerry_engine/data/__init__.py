"""From a table and a spec to the arrays that a search runs on."""
