"""Turn a fix into exact releases that suit an environment."""
