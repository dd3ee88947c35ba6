"""Results as people read them: text, plots and self-contained HTML pages."""
