"""One module for each subcommand. Each imports what is heavy only when it runs."""
